"""Backups that any kind of Redis can read. docs/backup.md has the rules and the format."""
