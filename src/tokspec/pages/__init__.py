"""HTML pages: rendering fills templates/ with data and static/. Their scripts never tokenize."""
