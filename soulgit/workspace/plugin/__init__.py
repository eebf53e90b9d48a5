"""What a runtime's plugin asks of a workspace: the gate, the notices to the agent, `/soul` and the messages."""
