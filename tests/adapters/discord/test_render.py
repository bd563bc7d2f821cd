import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.discord.render import (
    FOOTER_LIMIT,
    content,
    footer,
    measure,
    prepare,
    reply_messages,
    reply_pages,
    shorten,
)
from bot.messages import File, Source
from bot.platform import CommandReply
from tests.fakes.discord.rules import check_message

MARKUP = st.lists(st.sampled_from(["*", "[", "`", "```", "🦉", "@here ", "\n", "|", "a" * 300, " "])).map(
    "".join
)
TEXT = st.text() | MARKUP


def test_emoji_count_twice():
    assert measure("é🦉") == 3


def test_markdown_is_put_in_discords_dialect_outside_code():
    assert prepare("#### Deep\n![map](https://example.org/a.png)\n-# fake\n```\n#### @here\n```") == (
        "### Deep\n[map](https://example.org/a.png)\n\\-# fake\n```\n#### @here\n```"
    )
    assert prepare("| a | b |\n|---|---|\n| 1 | 2 |").startswith("```")


def test_crowds_are_made_inert_and_addresses_are_not():
    assert prepare("@everyone <@&123>") == "@\u200beveryone <@\u200b&123>"
    assert prepare("me@here.org https://example.org/@here") == "me@here.org https://example.org/@here"


def test_a_source_cannot_break_out_of_its_link():
    source = Source(title="A](https://evil.example)\n*b*", url="https://example.org/a_(b) c>")
    assert footer("web_search", [source]) == (
        "-# web_search · [A)(evil.example) \u2217b\u2217](<https://example.org/a_%28b%29%20c%3E>)"
    )
    assert footer("", [Source(title="Run", url="javascript:alert(1)")]) == "-# Run"
    assert footer("", []) == ""


def test_sources_that_do_not_fit_are_counted():
    line = footer("wikipedia", [Source(title="T", url="https://example.org/" + "a" * 200)] * 5)
    assert (line.count("[T]"), line.endswith("+3 more")) == (2, True)


@given(TEXT, st.lists(st.builds(Source, title=TEXT, url=TEXT.map("https://example.org/".__add__))))
def test_a_footer_is_one_short_line(text, sources):
    line = footer(text, sources)
    assert measure(line) <= FOOTER_LIMIT
    assert "\n" not in line


@given(TEXT, st.integers(1, 100))
def test_shortened_text_fits(text, limit):
    assert measure(shorten(text, limit)) <= limit


@given(TEXT)
def test_any_reply_makes_messages_that_discord_takes(text):
    pages = reply_pages(CommandReply(text), "-# a footer")
    assert pages
    for page in pages:
        check_message({"content": content(page), "allowed_mentions": {}}, {})


@pytest.mark.parametrize(
    ("title", "label"),
    [
        ("max_line_length", "max_line_length"),
        ("C* | Docs", "C* | Docs"),
        ("1. _intro [pdf]", "1. _intro (pdf)"),
    ],
)
def test_a_links_label_holds_no_backslash(title, label):
    assert footer("", [Source(title=title, url="https://a.example")]) == f"-# [{label}](<https://a.example>)"


def test_escapes_are_taken_out_of_an_answers_link_labels_only():
    assert prepare(r"a\_b [**a\_b\_c**](https://a.example)") == r"a\_b [**a_b_c**](https://a.example)"


@pytest.mark.parametrize("label", ["https://a.example/x_y", r"https://a.example/x\_y"])
def test_a_label_that_is_an_address_loses_its_scheme(label):
    assert prepare(f"[{label}](https://a.example/x_y)") == "[a.example/x_y](https://a.example/x_y)"


def test_a_commands_files_are_spread_over_messages_and_one_too_large_is_named():
    files = tuple(File(f"{size}.bin", bytes(size * 2**20)) for size in (6, 11, 5, 1))
    messages = reply_messages(CommandReply("Made.", files=files))
    assert [[file.name for file in sent] for _, sent in messages] == [["6.bin"], ["5.bin", "1.bin"]]
    assert "it is 11 MB, and the limit is 10 MB" in messages[0][0].text
