"""Small pieces that every layer uses. They know nothing of turns, channels or platforms."""
