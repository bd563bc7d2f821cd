"""Limits on queries and their results."""

from tools.files.limits import MEGABYTE

QUERY_CHARACTERS = 2_000
ITEMS_PER_QUERY = 30
SQL_CHARACTERS = 10_000
SQL_SECONDS = 15
JOINED_TABLES = 10  # besides those of the tool that is called
EXPORT_SECONDS = 60
TOOL_SECONDS = 90  # a query and its export, with the wait for both
SQL_VALUE_BYTES = 10 * MEGABYTE

MODEL_ROWS = 100
MODEL_CHARACTERS = 6_000
DISPLAY_ROWS = 40
DISPLAY_CHARACTERS = 3_000
FILE_BYTES = 8 * MEGABYTE  # under the smallest upload limit of the platforms
MORE_ROWS = "The query has more rows than these"

CACHE_BYTES = 256 * MEGABYTE
