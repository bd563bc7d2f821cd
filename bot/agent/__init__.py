"""The tool-calling loop and its prompt. Knows no Redis."""
