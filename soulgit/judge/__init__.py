"""What a change means. Like `soul`, it touches no file, no git and no clock."""
