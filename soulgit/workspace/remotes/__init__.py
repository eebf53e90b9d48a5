"""Several machines, through any git remote."""
