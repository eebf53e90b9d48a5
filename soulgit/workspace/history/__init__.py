"""Reading, checking and undoing earlier versions."""
