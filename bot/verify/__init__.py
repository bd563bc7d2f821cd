"""Checks an answer's quotations and figures against its sources. Pure: text in, text out."""
