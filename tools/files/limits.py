"""Limits on what is read from a file. The size of the file itself is `bot.common.limits.FILE_BYTES`."""

MEGABYTE = 1024 * 1024

ROWS = 500_000
COLUMNS = 500
CELLS = 5_000_000
TABLES = 50
CELL_CHARACTERS = 100_000
UNPACKED_BYTES = 250 * MEGABYTE  # an XLSX file is a zip archive
CONTENT_BYTES = 100 * MEGABYTE  # all values, written out
JSON_DEPTH = 64
PDF_PAGES = 2_000
IMAGE_BYTES = 10 * MEGABYTE
PREVIEW_CHARACTERS = 3_000  # an attachment up to this long goes into the prompt whole

READ_SECONDS = 60
PROCESS_MEMORY_BYTES = 1536 * MEGABYTE
PROCESSES_PER_JOB = 2
