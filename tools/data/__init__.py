"""Tools that search and query what `tools.files` has read."""
