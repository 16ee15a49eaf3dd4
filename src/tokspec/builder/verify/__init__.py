"""`build --check`: whether a folder is still what its spec builds. Nothing is trained or written.

verification.py  Verification: the result, and the comparison of the folder's files and its base
stored_spec.py   the spec against the folder's tokspec.yaml
sources.py       the spec's sources against the folder's record
"""
