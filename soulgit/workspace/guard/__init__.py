"""Keeping live files at their approved text, and saying whether that works."""
