"""The text of a PDF."""

from tools.files import limits
from tools.files.isolation import check_size, run_isolated


async def read_pdf(data: bytes) -> str:
    """Raises ToolError for an encrypted, scanned or broken file."""
    check_size(data)
    text = await run_isolated("tools.files.pdf_pages:extract", data, seconds=limits.READ_SECONDS)
    return text.decode()
