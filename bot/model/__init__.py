"""Clients for language models."""
