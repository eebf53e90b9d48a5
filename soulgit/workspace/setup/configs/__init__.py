"""Editing a runtime's config in place, so that its comments and layout stay as they are."""
