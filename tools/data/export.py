"""Sends a whole result as a file. One that does not fit is refused, never cut."""

from pathlib import PurePosixPath
from typing import Literal

from bot.common.fair_queue import QUERIES
from bot.common.limits import SENT_BYTES
from bot.common.wording import megabytes
from bot.tool import File, ToolError, ToolResult
from tools.data import limits
from tools.data.query import is_cut
from tools.data.results import as_csv, present, whole
from tools.data.threads import off_loop
from tools.files.contents import Contents, serialize
from tools.files.isolation import run_isolated
from tools.files.limits import ROWS
from tools.files.markdown import escape
from tools.files.text import counted

Format = Literal["csv", "xlsx"]

_MEDIA_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_TOO_LARGE = (
    f"An export can have {ROWS:,} rows and {megabytes(SENT_BYTES)}, and this is more. "
    "Choose fewer rows or columns with sql."
)
_ROWS_SHOWN = 5


async def export(result: Contents, name: str, format: Format) -> ToolResult:
    rows = sum(table.count for table in result.tables)
    if not rows:
        return ToolResult(" ".join([*result.notes, "No file was made."]), empty=True)
    if is_cut(result):
        raise ToolError(_TOO_LARGE)
    content = await (off_loop(_as_csv, result) if format == "csv" else _as_xlsx(result))
    if len(content) > SENT_BYTES:
        raise ToolError(_TOO_LARGE)
    file = File(f"{PurePosixPath(name).stem}.{format}", content, _MEDIA_TYPES[format])
    return await off_loop(_described, result, file, rows)


def _as_csv(result: Contents) -> bytes:
    content, rows = as_csv(whole(result.tables), SENT_BYTES)
    if rows < sum(table.count for table in result.tables):
        raise ToolError(_TOO_LARGE)
    return content


async def _as_xlsx(result: Contents) -> bytes:
    data = await off_loop(serialize, result)
    return await run_isolated("tools.data.xlsx:write", data, seconds=limits.EXPORT_SECONDS, queue=QUERIES)


def _described(result: Contents, file: File, rows: int) -> ToolResult:
    said = [f"{file.name} is sent with this answer. It has {counted(rows, 'row')}.", *result.notes]
    starts = [each.first(_ROWS_SHOWN) for each in whole(result.tables)]
    text = "\n\n".join([*said, "It starts:", present(starts, filename=None).text])
    return ToolResult(text, display="\n\n".join(map(escape, said)), files=[file])
