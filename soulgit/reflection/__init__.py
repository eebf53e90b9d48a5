"""From evidence to reflection lines and suggestions."""
