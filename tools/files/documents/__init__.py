"""Reads documents. Each format's reader makes blocks, and one splitter makes passages of them."""
