"""Reflection on a workspace: the lines that it commits, the proposals that it opens, and the account that it gives."""
