"""What is in force in a channel: its settings, tools and budgets."""
