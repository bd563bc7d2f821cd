"""What search finds, and how fast, with no model."""
