"""Pages that are filled from plain data. Their scripts draw tokens, and never make any."""
