"""Read a transformers folder, and decide which tokenizer class a result names.

reader.py reads the files, and portable.py converts them to the form that 4.57 and 5.x read alike.
new_class.py chooses the class of a new tokenizer, and base_class.py keeps that of a base.
"""
