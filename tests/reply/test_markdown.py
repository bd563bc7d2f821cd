import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.reply.markdown import (
    ZERO_WIDTH_SPACE,
    code_block,
    escape_markdown,
    inline_code,
    outside_code,
    tables_as_text,
)

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
FRAGMENTS = [*"`*_~|[]()<>#-+=\\&!.:a1 \n", "```", "~~~", "&amp;", "1. ", "|-|", "<b>"]
markup = st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join)


def test_a_table_is_aligned_by_display_width():
    table = "Prices:\n| Item | Price |\n|:--|--:|\n| **机** | `5` |\n| a \\| b | 2*3*4 |\nDone"
    assert tables_as_text(table) == (
        "Prices:\n```\nItem   Price\n-----  -----\n机         5\na | b  2*3*4\n```\nDone"
    )


@pytest.mark.parametrize("cell", ["[docs](https://example.com)", "<@123>", "long " * 20 + "text"])
def test_a_table_that_is_wide_or_has_links_becomes_records(cell):
    table = f"Name | About\n--- | ---\nOne | {cell}\nTwo | | extra"
    assert tables_as_text(table) == f"- **Name:** One\n  **About:** {cell}\n- **Name:** Two\n  extra"


@pytest.mark.parametrize("text", ["```\n| a |\n|---|\n```", "a | b\nc | d", "a | b\n---", "|\n|"])
def test_what_is_no_table_is_left_alone(text):
    assert tables_as_text(text) == text


@given(st.lists(markup.map(lambda cell: cell.replace("\n", "")), max_size=4))
def test_any_cells_leave_no_table_behind(cells):
    shown = tables_as_text("| a | b |\n|---|---|\n| start | " + " | ".join(cells))
    assert "start" in shown
    assert "|---|---|" not in shown


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a `b` c ``d ` e`` f", "A `b` C ``d ` e`` F"),
        ("a\n```x\nb\n```\nc\n~~~\nd", "A\n```x\nb\n```\nC\n~~~\nd"),
        ("a ` b\n\nc ` d", "A ` B\n\nC ` D"),
        ("a \\`b` c", "A \\`B` C"),
        ("`a\\` b", "`a\\` B"),
        ("> ```\n> a\nb", "> ```\n> a\nB"),
    ],
)
def test_only_text_outside_code_is_rewritten(text, expected):
    assert outside_code(text, str.upper) == expected


@given(markup)
def test_rewriting_with_no_change_changes_nothing(text):
    assert outside_code(text, str) == text


@given(markup)
def test_escaped_text_shows_as_it_is(text):
    text = "\n".join(line.strip() for line in text.split("\n") if line.strip())
    blocks = PARSER.parse(escape_markdown(text))
    assert {token.type for token in blocks} <= {"paragraph_open", "inline", "paragraph_close"}
    inline = [child for token in blocks for child in token.children or ()]
    assert {token.type for token in inline} <= {"text", "softbreak"}
    assert "".join(token.content if token.type == "text" else "\n" for token in inline) == text


@pytest.mark.parametrize("text", ["read_url is 3.5 - 2 < 4 (or so)!", "-5", "https://example.com/a_b_(c)"])
def test_ordinary_text_is_not_cluttered(text):
    assert escape_markdown(text) == text


@given(markup, markup)
def test_nothing_breaks_out_of_a_code_block(text, language):
    block = code_block(text, language)
    (fence,) = PARSER.parse(block)
    assert fence.content.replace(ZERO_WIDTH_SPACE, "") == text.rstrip("\n") + "\n"
    assert block.count("```") == 2


@given(markup)
def test_nothing_breaks_out_of_inline_code(text):
    (span,) = PARSER.parseInline(inline_code(text))[0].children
    assert span.type == "code_inline"
    assert span.content.replace(ZERO_WIDTH_SPACE, "").split() == text.split()
