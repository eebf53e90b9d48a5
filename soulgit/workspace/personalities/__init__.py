"""The named souls of a workspace, and the prompts that are built on them."""
