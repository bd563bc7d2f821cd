"""One full-text index for documents and memory. Redis holds the text, and each replica indexes it."""
