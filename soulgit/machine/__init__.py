"""What only this machine knows and does: links, settings, the outbox and the service."""
