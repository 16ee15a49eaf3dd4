"""Counts that outgrow the memory, one run or one machine.

checkpoints.py  ResumableCount: the count of one corpus, which a later run can go on with
spill.py        its words, in a table or on disk as sorted runs.py, in a folder of workspace.py
cluster.py      count it on Dask
count_file.py   save it as a count file
fit_memory.py   load it for training, with the sample of rare_words.py if it does not fit
"""
