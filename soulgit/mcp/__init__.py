"""The agent's own way in: an MCP server that reads and proposes, for one personality."""
