"""The functions behind the commands that draw on several stages."""
