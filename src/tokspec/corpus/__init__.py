"""Sources to blocks of text."""
