"""From a turn's progress to messages on a platform."""
