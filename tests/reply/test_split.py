import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.reply.split import split_markdown

PARSER = MarkdownIt("commonmark").enable("table")


def utf16(text):
    return len(text.encode("utf-16-le")) // 2


def fences(page):
    return [token for token in PARSER.parse(page) if token.type == "fence"]


def code_of(pages):
    return "".join(fence.content for page in pages for fence in fences(page))


def ends_outside_code(page):
    return PARSER.parse(page + "\n\nafter")[-1].type == "paragraph_close"


def test_short_text_is_one_page_and_blank_text_is_none():
    assert split_markdown("Hello **there**\n", 2000) == ["Hello **there**"]
    assert split_markdown(" \n\n", 2000) == []


@pytest.mark.parametrize(
    ("text", "pages"),
    [
        ("one two three\n\nfour\nfive six seven", ["one two three", "four\nfive six seven"]),
        ("one two three\nfour five six", ["one two three", "four five six"]),
        ("one two three four five six", ["one two three four", "five six"]),
        ("x" * 25, ["x" * 20, "x" * 5]),
        ("Hi\n\none two three four five", ["Hi\n\none two three", "four five"]),
        ("read this [a b c](u) now", ["read this", "[a b c](u) now"]),
        ("read all this [a b c](u)", ["read all this", "[a b c](u)"]),
        ("now please run `a b c`", ["now please run", "`a b c`"]),
        ("x" * 19 + "e\u0301", ["x" * 19, "e\u0301"]),
    ],
)
def test_breaks_at_the_most_natural_place(text, pages):
    assert split_markdown(text, 20) == pages


@pytest.mark.parametrize("marker", ["```", "~~~", "`````"])
def test_a_long_code_block_is_closed_and_reopened(marker):
    code = "".join(f"    print({number})\n" + "\n" * (number % 7 == 0) for number in range(300))
    pages = split_markdown(f"Here:\n\n{marker}python\n{code}{marker}\nDone.", 2000)
    assert len(pages) == 3
    assert [fence.info for page in pages for fence in fences(page)] == ["python"] * 3
    assert code_of(pages) == code
    assert pages[-1].endswith(f"{marker}\nDone.")


@pytest.mark.parametrize(
    ("start", "margin"), [("1. Do\n   - this:\n     ", "     "), ("- ", "  "), ("> ", "> ")]
)
def test_code_in_a_list_or_quote_is_still_code_on_later_pages(start, margin):
    code = [f"  line({number})\n" for number in range(60)]
    pages = split_markdown(f"{start}```py\n{''.join(margin + line for line in code)}{margin}```", 200)
    assert code_of(pages) == "".join(code)
    assert all(map(ends_outside_code, pages))


def test_an_absurd_language_tag_is_kept_once():
    pages = split_markdown("```" + "t" * 1990 + "\n" + "code\n" * 500 + "```", 2000)
    assert all(len(page) <= 2000 and ends_outside_code(page) for page in pages)
    assert code_of(pages) == "t" * 1990 + "\n" + "code\n" * 500


@pytest.mark.parametrize("draft", ["```py\nx = 1", "```py\nx = 1\n", "```py\nx = 1\n``"])
def test_a_draft_has_its_fence_closed(draft):
    assert split_markdown(draft, 2000) == ["```py\nx = 1\n```"]


def test_a_cut_line_does_not_become_a_fence():
    pages = split_markdown("word " * 8 + "```not a fence", 41)
    assert len(pages) == 2
    assert not code_of(pages) and all(map(ends_outside_code, pages))


def test_a_split_table_repeats_its_header():
    header = "| Item | Price |\n|---|--:|\n"
    rows = [f"| item {number} | {number} |" for number in range(50)]
    pages = split_markdown(header + "\n".join(rows), 200)
    assert all(page.startswith(header) for page in pages)
    assert [row for page in pages for row in page.split("\n")[2:]] == rows


@pytest.mark.parametrize("unit", ["x", "`", "~", "[", "\n.", "|-\n", "```\n", "- ", " ", "\u200d"])
def test_a_huge_repetitive_text_is_split(unit):
    pages = split_markdown(unit * (200_000 // len(unit)) + "end", 2000)
    assert max(map(len, pages)) <= 2000
    assert "end" in "".join(pages[-2:])


FRAGMENTS = ["```", "~~~", "`", "\n", "\n\n", "\r\n", " ", "    ", "> ", "- ", "|", "|-|\n", "[", "😀", "ab"]
noise = st.lists(st.sampled_from(FRAGMENTS) | st.text("123", min_size=1), max_size=120).map("".join)


@given(noise, st.integers(2, 120), st.sampled_from([len, utf16]))
def test_any_text_gives_full_pages_within_the_limit(text, limit, measure):
    pages = split_markdown(text, limit, measure)
    assert all(page.strip() and measure(page) <= limit for page in pages)
    shown = iter("".join(pages))
    assert all(character in shown for character in re.findall(r"[\w😀\[]", text))


words = st.lists(st.text("abc😀", min_size=1, max_size=9), min_size=1, max_size=30).map(" ".join)
code_blocks = st.builds(
    lambda marker, lines: "\n".join([marker + "py", *lines, marker]),
    st.sampled_from(["```", "~~~~"]),
    st.lists(words | st.just(""), max_size=8),
)
tables = st.integers(1, 20).map(lambda rows: "| h | i |\n|---|---|" + "\n| a | b |" * rows)
lists = st.lists(words.map("- {}".format), min_size=1, max_size=5).map("\n".join)
documents = st.lists(words | code_blocks | tables | lists, min_size=1, max_size=6).map("\n\n".join)


@given(documents, st.integers(60, 300))
def test_code_stays_code_and_prose_stays_prose(text, limit):
    pages = split_markdown(text, limit, utf16)
    assert all(map(ends_outside_code, pages))
    assert "".join(code_of(pages).split()) == "".join(code_of([text]).split())


@given(documents, st.integers(60, 300))
def test_earlier_pages_stay_still_as_the_text_grows(text, limit):
    final = split_markdown(text, limit)
    for end in range(1, len(text), 3):
        settled = split_markdown(text[:end], limit)[:-1]
        assert settled == final[: len(settled)]
