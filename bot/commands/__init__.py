"""The chat commands, one file per group."""
