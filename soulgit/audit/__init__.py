"""Replaying history without the cache: what the policy allowed, and what a signature covers."""
