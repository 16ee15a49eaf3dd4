"""The folder, and the files of other tools."""
