import random

import pytest

from tools.files.documents.blocks import Block, table_of_cells
from tools.files.documents.splitter import PASSAGE_CHARACTERS, split


def solid(texts):
    return "".join("".join(texts).split())


@pytest.mark.parametrize("seed", range(20))
def test_no_text_is_lost_or_doubled(seed):
    pick = random.Random(seed)
    parts = ["word", "Über", "休假", " ", " ", ". ", "。", "\n", "\n\n", "- ", "”", "x" * 1200]
    weights = [pick.random() ** 3 for _ in parts[:-1]] + [0.002]
    blocks = [
        Block("".join(pick.choices(parts, weights, k=pick.choice([0, 5, 100, 2000]))), place=f"page {n // 3}")
        for n in range(12)
    ]
    found = split(blocks)
    assert all(0 < len(passage.text) <= PASSAGE_CHARACTERS for passage in found)
    for place in {block.place for block in blocks}:
        written = solid(block.text for block in blocks if block.place == place)
        assert solid(passage.text for passage in found if passage.place == place) == written


@pytest.mark.parametrize(
    "sentence",
    [
        "Ask Dr. Lee, who has 2.5 days\nfor it, e.g. on Monday. ",
        "Am 3. Mai ist z. B. das Büro geschlossen. ",
        "他说：“员工每年有二十五天带薪假期，可以顺延。”",
    ],
)
def test_cuts_fall_at_the_ends_of_sentences(sentence):
    found = split([Block(sentence * 200)])
    assert len(found) > 3
    assert not any(passage.text.replace(sentence.strip(), "").strip() for passage in found)


def test_every_piece_of_a_table_has_its_header_and_whole_rows():
    rows = [[f"City {n}", "long " * 400 if n == 50 else str(n)] for n in range(200)]
    header = "| City | Rate |\n|---|---|\n"
    texts = [passage.text for passage in split([table_of_cells([["City", "Rate"], *rows])])]
    assert all(text.startswith(header) and len(text) <= PASSAGE_CHARACTERS for text in texts)
    assert solid(text.removeprefix(header) for text in texts) == solid(f"|{a}|{b}|" for a, b in rows)
    assert all(text.endswith(" |") for text in texts if "long" not in text)


def test_headings_nest_and_one_with_nothing_below_it_is_kept():
    blocks = [Block("A", 1), Block("B", 2), Block("b"), Block("C", 2), Block("D", 1), Block("d")]
    assert [passage[:2] for passage in split(blocks)] == [("b", ("A", "B")), ("C", ("A", "C")), ("d", ("D",))]
