"""What `compare` and `explain` find, as plain data. Each has a package here.

The files beside them are shared by both, and by the lab.
"""
