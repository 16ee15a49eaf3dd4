"""Explain and compare, as plain data."""
