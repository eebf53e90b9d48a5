"""Making a workspace, and taking agents into it."""
