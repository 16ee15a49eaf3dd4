"""Pages that are filled from plain data. Their scripts draw tokens, and never make any.

rendering.py joins a file of templates/ with its parts in static/.
"""
