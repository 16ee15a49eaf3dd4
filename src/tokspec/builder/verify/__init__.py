"""`build --check`: tell whether a folder is still what its spec builds.

Start at verification.py. Nothing is trained or written.
"""
