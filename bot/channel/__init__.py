"""What is in force in a channel: its settings and tools."""
