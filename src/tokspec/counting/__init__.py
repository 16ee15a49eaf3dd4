"""Blocks of text to WordCounts."""
