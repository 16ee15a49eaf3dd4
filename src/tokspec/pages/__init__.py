"""Render HTML pages from plain data. Their scripts draw tokens, and never compute any.

rendering.py joins a file of templates/ with its parts in static/.
"""
