"""Sends a query, with the data that it names, to the child process in `sql`."""

from collections.abc import Sequence

from bot.common.fair_queue import QUERIES
from tools.data import limits
from tools.data.reach import Joined
from tools.data.threads import off_loop
from tools.files.contents import Contents, deserialize
from tools.files.isolation import run_isolated


async def run_query(
    joined: Joined, most_rows: int, *, own: bytes = b"", aliases: Sequence[str] = (), most_bytes: int = 0
) -> Contents:
    """One table, with what its reader must know as notes. `own` is the data of the tool that was called."""
    blobs = [own, *joined.blobs]
    output = await run_isolated(
        "tools.data.sql:run",
        b"".join(blobs),
        seconds=limits.SQL_SECONDS,
        queue=QUERIES,
        sizes=list(map(len, blobs)),
        borrowed=joined.tables,
        sql=joined.sql,
        aliases=aliases,
        most_rows=most_rows,
        most_bytes=most_bytes or limits.FILE_BYTES,
    )
    return await off_loop(deserialize, output)


def is_cut(result: Contents) -> bool:
    return any(note.startswith(limits.MORE_ROWS) for note in result.notes)
