"""Limits on queries and their results."""

from tools.files.limits import MEGABYTE

QUERY_CHARACTERS = 2_000
ITEMS_PER_QUERY = 30
SQL_CHARACTERS = 10_000
SQL_SECONDS = 15
SQL_VALUE_BYTES = 10 * MEGABYTE

MODEL_ROWS = 100
MODEL_CHARACTERS = 6_000
DISPLAY_ROWS = 40
DISPLAY_CHARACTERS = 3_000
FILE_BYTES = 8 * MEGABYTE  # under the smallest upload limit of the platforms

CACHE_BYTES = 256 * MEGABYTE
