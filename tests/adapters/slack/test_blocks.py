import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.slack import blocks
from bot.messages import Source
from bot.platform import Page
from bot.reply.split import split_markdown
from tests.fakes.slack.rules import check_content

LIVE = re.compile(r"<!(channel|here|everyone|subteam)|<@\w+[>|]")
PIECES = [
    "<",
    ">",
    "!",
    "channel",
    "<!here>",
    "<@U1>",
    "<!subteam^S1|x>",
    "`",
    "```",
    "\n",
    "|",
    "\\",
    "&",
    "语",
]
hostile = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


@pytest.mark.parametrize(
    "text",
    [
        "1 < 2 && 3 > 2, <b>, ada@here.example, https://example.com/@channel?a=1&b=2",
        "```html\n<!DOCTYPE html>\n<!-- @here -->\n<@macro x/> a &amp; b\n```",
        "Type `@channel` to call everyone.",
    ],
)
def test_ordinary_text_and_code_are_left_alone(text):
    assert blocks.defuse(text) == text


def test_pings_still_read_the_same():
    assert blocks.defuse("<!channel> <@U1> @here `<!here>` [x](!everyone)") == (
        "&lt;!channel> &lt;@U1> @\u200bhere `<\u200b!here>` [x](\u200b!everyone)"
    )


@given(hostile, hostile, st.booleans())
def test_no_ping_survives_anywhere_in_a_message(text, note, basic):
    footer = blocks.footer(
        note, [Source(title=note, url=f"https://example.com/{note}"), Source(title="", url=note)]
    )
    for piece in split_markdown(blocks.defuse(f"a{text}"), 60, blocks.measure):
        content = blocks.content(Page(piece, footer), "1.0", basic=basic)
        check_content(content)
        assert not LIVE.search(str(content))


def test_a_footer_links_its_sources():
    sources = [Source(title="Q&A", url="https://example.com/a|b>?x=1&y=2"), Source(title="Rota", url="!here")]
    assert blocks.footer("wikipedia", sources) == (
        "wikipedia · <https://example.com/a%7Cb%3E?x=1&amp;y=2|Q&amp;A> · Rota"
    )


@pytest.mark.parametrize("path", ["a", "a" * 900])
def test_a_footer_stays_short_and_counts_what_it_leaves_out(path):
    sources = [Source(title=f"{n} " + "title " * 30, url=f"https://example.com/{path}") for n in range(40)]
    footer = blocks.footer("step " * 200, sources)
    assert len(re.sub(r"<[^|]*\||>", "", footer)) <= 515
    assert len(footer) <= 3000
    assert footer.endswith(f"+{40 - footer.count('<https')} more")


@pytest.mark.parametrize(
    ("markdown", "words"),
    [
        (
            "## Plan\n**Ship** _it_ with `make`,\nsee [notes](https://a.example)",
            "Plan Ship it with make, see notes",
        ),
        ("| City | °C |\n|---|--:|\n| Oslo | 4 |", "City °C Oslo 4"),
        ("- one\n- ~~two~~\n> R\\_D & co\n```py\n2 * 3\n```", "one two R_D &amp; co 2 * 3"),
        ("2 ** 3 is `f(**x)`, so **Par", "2 ** 3 is f(**x), so Par"),
        ("Run `make", "Run make"),
        (f"See [the plan](https://a.example/{'x' * 1500}) first", "See the plan first"),
    ],
)
def test_a_notification_holds_plain_words(markdown, words):
    assert blocks.content(Page(markdown), "1.0")["text"] == words
