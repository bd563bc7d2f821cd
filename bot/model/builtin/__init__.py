"""A small model that runs on this machine, so that the bot can be tried with no API key."""
