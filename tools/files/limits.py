"""Limits on what is read from a file. The size of the file itself is `bot.common.limits.FILE_BYTES`."""

MEGABYTE = 1024 * 1024

ROWS = 500_000
COLUMNS = 500
CELLS = 5_000_000
TABLES = 50
CELL_CHARACTERS = 100_000
UNPACKED_BYTES = 250 * MEGABYTE  # of a ZIP file, which XLSX, DOCX and PPTX files are too
OFFICE_XML_BYTES = 30 * MEGABYTE  # of a DOCX or PPTX file; parsed, it takes many times that
ARCHIVE_FILES = 5_000
UPLOAD_CHARACTERS = 30_000_000  # of text
CONTENT_BYTES = 100 * MEGABYTE  # all values, written out
JSON_DEPTH = 64
PDF_PAGES = 2_000
SLIDES = 2_000
IMAGE_PIXELS = 50_000_000
JPEG_PIXELS = 250_000_000  # more, since it is never decoded at full size
PREVIEW_CHARACTERS = 3_000  # an attachment up to this long goes into the prompt whole

# Providers scale an image down to about this before their model sees it.
STORED_SIDE = 2048
STORED_PIXELS = 1_600_000
STORED_IMAGE_BYTES = MEGABYTE  # a larger one becomes a JPEG

READ_SECONDS = 60
ARCHIVE_SECONDS = 180  # after this, no further member is started
PROCESS_MEMORY_BYTES = 1536 * MEGABYTE
