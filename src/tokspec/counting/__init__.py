"""Count a corpus's words, and hand them to a trainer as TrainingData.

Start at count.py. counter.py counts blocks of text with the fast steps of pretokenize/, and scale/
serves counts that outgrow the memory, one run or one machine.
"""
