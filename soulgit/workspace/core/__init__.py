"""What every job builds on: the context, approved and live texts, proposals and the transaction."""
