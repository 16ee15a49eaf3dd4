"""Count a corpus that outgrows the memory, one run or one machine.

Start at checkpoints.py, which has the count of one corpus.
"""
