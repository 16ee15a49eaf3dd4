"""A model's checkpoint, and its rows."""
