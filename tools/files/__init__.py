"""Reads the files that people bring: tables, JSON, text, PDF and images."""
