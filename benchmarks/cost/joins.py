"""A join of two data tools of 100,000 rows and 6 columns each."""

import json
import random
from collections.abc import AsyncIterator

from adapters.terminal.session import local_file
from benchmarks.cost.figures import Figure, scaled
from benchmarks.cost.stalls import bot_here, figures, timed

_ROWS = 100_000
_RUNS = 5
_SQL = (
    "SELECT region, count(*) AS orders, sum(amount) FROM orders JOIN customers ON customers.code = customer "
    "GROUP BY region"
)


def _tables(rows: int) -> dict[str, list[str]]:
    pick = random.Random(1).randrange

    def day() -> str:
        return f"2026-{pick(1, 13):02}-{pick(1, 29):02}"

    orders = (
        f"{n},C{pick(rows)},{day()},item {pick(500)},{pick(1, 9)},{pick(99999) / 100}" for n in range(rows)
    )
    customers = (f"C{n},Name {n},{day()},area {pick(8)},town {pick(900)},{pick(9000)}" for n in range(rows))
    return {
        "orders": ["number,customer,day,item,quantity,amount", *orders],
        "customers": ["code,name,since,region,town,credit", *customers],
    }


async def measure(size: float) -> AsyncIterator[Figure]:
    rows = scaled(_ROWS, size, 100)
    async with bot_here() as (say, folder):
        for name, lines in _tables(rows).items():
            path = folder / f"{name}.csv"
            path.write_text("\n".join(lines))
            await say(f"/data add {name}", [local_file(str(path))])
        command = f"/run orders {json.dumps({'sql': _SQL})}"
        runs = [await timed(say, command, "area 7") for _ in range(scaled(_RUNS, size))]
    for figure in figures(f"two tables of {rows:,} rows, joined and summed", runs, 2):
        yield figure
