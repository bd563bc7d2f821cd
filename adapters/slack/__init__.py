"""Slack, through async Bolt."""
