"""Working with a remote: finding it, taking in its history, exchanging proposals, and guarding it as a server."""
