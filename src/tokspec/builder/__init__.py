"""The build flow."""
