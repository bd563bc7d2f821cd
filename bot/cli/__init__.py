"""The terminal's commands: the only place that wires tools and adapters in."""
