"""Syncing whenever a guarded file changes."""
