"""Souls in git: objects, refs, trailers, proposals and history."""
