"""All that is done to get right answers from a model of a few billion parameters."""
