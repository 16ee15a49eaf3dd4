"""From a corpus to the frozen TrainingData that a trainer learns from.

resources.py      Resources: threads, a cluster, and the limit that memory.py shares out
allocators.py     under a limit, have freed memory given back
count.py          count each language's sources exactly, and sample their text on the way
loading.py        those counts to TrainingData (training_data.py), within the memory
shard_counter.py  count shards, here or on a worker
counter.py        count blocks of text, on threads that share their streams.py: chunks.py splits
                  them, pretokenize/ finishes the distinct chunks, and shared_table.py adds them up
                  in parts, each a hash_table.py; general_path.py serves any other pipeline
identity.py       the part of a pipeline that decides the words
scale/            spilling, checkpoints, count files, rare-word sampling and Dask
"""
