"""Reads a CSV, TSV, XLSX or JSON file for a data tool."""

import asyncio
from dataclasses import dataclass
from typing import Literal

from tools.files import limits, preview
from tools.files.contents import pack
from tools.files.isolation import check_size, run_isolated
from tools.files.names import shape
from tools.files.storing import prepare


@dataclass(frozen=True)
class Dataset:
    blob: bytes  # to store; see tools.files.contents
    preview: str  # Markdown for the admin
    shape: str  # table and column names, for the tool's description


async def read_dataset(
    filename: str,
    data: bytes,
    *,
    dates: Literal["dmy", "mdy"] | None = None,
    decimal: Literal["point", "comma"] | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Raises ToolError, with the line, the value and the mend, for a file that is ambiguous or bad."""
    check_size(data)
    parsed = await run_isolated(
        "tools.files.parse:dataset",
        data,
        seconds=limits.READ_SECONDS,
        filename=filename,
        dates=dates,
        decimal=decimal,
        encoding=encoding,
    )
    return await asyncio.to_thread(_finish, parsed)


def _finish(parsed: bytes) -> Dataset:
    contents = prepare(parsed)
    return Dataset(pack(contents), preview.for_admin(contents), shape(contents))
