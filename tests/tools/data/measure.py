"""Times a table of 100,000 rows, and the event loop's longest stall: python -m tests.tools.data.measure"""

import asyncio
import csv
import gc
import io
import json
import random
import time
from datetime import date, timedelta

from tests.tools.data.support import context_with
from tests.tools.files.samples import xlsx
from tools.data.tool import data_tool
from tools.files.reading import read_dataset

HEADER = ["Order", "Date", "Postcode", "Customer", "Product", "Quantity", "Amount", "Paid"]


def make_files():
    chance = random.Random(1)
    names = ["".join(chance.choices("abcdefghiklmnoprstu", k=7)) for _ in range(5000)]
    rows = [
        [
            f"{number:07}",
            str(date(2024, 1, 1) + timedelta(chance.randrange(900))),
            f"{chance.randrange(99999):05}",
            " ".join(chance.choices(names, k=2)),
            chance.choice(["desk", "lamp", "coffee table", "office chair"]),
            chance.randrange(1, 50),
            chance.randrange(10**6) / 100,
            chance.random() < 0.5,
        ]
        for number in range(100_000)
    ]
    text = io.StringIO()
    csv.writer(text).writerows([HEADER, *rows])
    return {
        "sales.xlsx": xlsx({"Sales": [HEADER, *rows]}),
        "sales.json": json.dumps([dict(zip(HEADER, row, strict=True)) for row in rows]).encode(),
        "sales.csv": text.getvalue().encode(),
    }


async def timed(label, work):
    task, start, stall = asyncio.ensure_future(work), time.perf_counter(), 0
    while not task.done():
        before = time.perf_counter()
        await asyncio.sleep(0.001)
        stall = max(stall, time.perf_counter() - before - 0.001)
    print(f"{label:32} {time.perf_counter() - start:6.2f} s   longest stall {stall * 1000:4.0f} ms")
    return task.result()


async def main(files):
    gc.collect()  # or the first query would pay for clearing away the workbook
    for name, data in files.items():
        dataset = await timed(f"read {name}, {len(data) / 1e6:.1f} MB", read_dataset(name, data))
    print(f"stored: {len(dataset.blob) / 1e6:.1f} MB")

    async def load():
        return dataset.blob

    for label, direct, arguments in [
        ("first query", False, {"query": "0054321"}),
        ("query, one row", False, {"query": "0012345"}),
        ("query, a quarter of the rows", False, {"query": "mahogany desk"}),
        ("sql, sum by product", False, {"sql": "SELECT product, sum(amount) FROM sales GROUP BY 1"}),
        ("whole table as a file", True, {}),
    ]:
        tool = data_tool("sales", "", dataset.shape, cache_key="sales", load=load, return_direct=direct)
        await timed(label, tool.run(tool.arguments(**arguments), context_with(tool)))


if __name__ == "__main__":
    asyncio.run(main(make_files()))
