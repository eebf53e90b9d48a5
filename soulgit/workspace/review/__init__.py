"""Changing a file, and deciding on the changes that others propose."""
