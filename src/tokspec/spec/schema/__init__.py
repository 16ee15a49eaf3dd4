"""Every key of a spec, with its type and default. Start at root.py.

Each other file is one section or one family of values. fields.py has their common base, Section.
"""
