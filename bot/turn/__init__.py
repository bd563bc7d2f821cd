"""One question, from its context to its conclusion."""
