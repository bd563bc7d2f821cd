"""Pages as Block Kit, with nothing in them that can notify anyone."""

import html
import re
from collections.abc import Sequence
from urllib.parse import quote

from markdown_it import MarkdownIt

from adapters.slack.api import Api, Json, SlackError
from bot.common.wording import one_line
from bot.messages import Source
from bot.platform import Button, Page
from bot.reply.markdown import ZERO_WIDTH_SPACE, outside_code
from bot.reply.split import split_markdown

# Slack allows 12,000 characters of Markdown, but has been seen to refuse blocks at about 11,000 bytes.
PAGE_BYTES = 10_000
_SECTION_CHARACTERS = 3000
_FALLBACK_CHARACTERS = 300
_FOOTER_VISIBLE_CHARACTERS = 500
_FOOTER_BYTES = 2800
_NOTE_CHARACTERS = 300
_TITLE_CHARACTERS = 60
_LABEL_CHARACTERS = 75
_SEPARATOR = " · "
_BUTTONS_BLOCK = "thread:"

_PING = re.compile(r"<(?=!(?:channel|here|everyone|group|subteam)\b|@[A-Z0-9]+[>|])", re.IGNORECASE)
# Slack may make a ping of a bare "@here", or of a link whose target is one.
_LATENT_PING = re.compile(r"(?<![\w/])@(?=(?:channel|here|everyone)\b)|\]\((?=[!@])", re.IGNORECASE)
_BOLD = re.compile(r"\*\*(?=\S)([^*\n]+)\*\*")
_UNCLOSED = re.compile(r"(?<!\S)(?:\*\*|`)(?=\w)")  # in a draft, which is the post that notifies
_MARKDOWN = MarkdownIt("js-default")  # with tables and strikethrough, and no HTML


def measure(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def defuse(markdown: str) -> str:
    if not _PING.search(markdown) and not _LATENT_PING.search(markdown):
        return markdown
    markdown = outside_code(markdown, lambda prose: _break_latent_pings(_PING.sub("&lt;", prose)))
    # Code would show an entity raw, and Slack does not promise that a ping in code is inert.
    return _PING.sub(f"<{ZERO_WIDTH_SPACE}", markdown)


def _break_latent_pings(text: str) -> str:
    return _LATENT_PING.sub(rf"\g<0>{ZERO_WIDTH_SPACE}", text)


def _escape(text: str) -> str:
    return html.escape(text, quote=False)


def footer(note: str, sources: Sequence[Source]) -> str:
    """In mrkdwn. Links that do not fit are counted."""
    note = one_line(note, _NOTE_CHARACTERS)
    parts = [_escape(_break_latent_pings(note))] if note else []
    visible, left_out = len(note), 0
    for source in sources:
        title = one_line(source.title.strip() or source.url, _TITLE_CHARACTERS)
        link = _link(_break_latent_pings(title), source.url)
        width = len(_SEPARATOR) + len(title)
        too_big = measure(_SEPARATOR.join([*parts, link])) > _FOOTER_BYTES
        if too_big or visible + width > _FOOTER_VISIBLE_CHARACTERS:
            left_out += 1
        else:
            parts.append(link)
            visible += width
    if left_out:
        parts.append(f"+{left_out} more")
    return _SEPARATOR.join(parts)


def _link(title: str, url: str) -> str:
    if not url.lower().startswith(("http://", "https://")):
        return _escape(title)
    address = quote(url, safe="%/:?#[]@!$&'()*+,;=", errors="replace")
    return f"<{_escape(address)}|{_escape(title)}>"


def content(page: Page, thread: str, *, basic: bool = False, key: str = "") -> Json:
    """A message's text and blocks. `basic` is for where Slack has refused the markdown block.

    The footer carries `key`, so that a post can be found also where Slack withholds its metadata.
    """
    blocks: list[Json] = []
    if page.text.strip():
        blocks += _sections(page.text) if basic else [{"type": "markdown", "text": page.text}]
    if page.footer:
        blocks.append(
            {"type": "context", "elements": [_mrkdwn(page.footer)]} | ({"block_id": key} if key else {})
        )
    if page.buttons:
        # A press on a private message does not say which thread it came from, so the block does.
        buttons = [_button(number, button) for number, button in enumerate(page.buttons)]
        blocks.append({"type": "actions", "block_id": _BUTTONS_BLOCK + thread, "elements": buttons})
    fallback = _escape(_break_latent_pings(one_line(_plain_words(page.text), _FALLBACK_CHARACTERS)))
    if page.notify:  # Slack does not promise that a mention in a markdown block notifies
        mention = f"<@{page.notify.id}>"
        blocks.insert(0, {"type": "section", "text": _mrkdwn(mention)})
        fallback = f"{mention} {fallback}"
    return {"text": fallback or page.footer, "blocks": blocks}


def _plain_words(markdown: str) -> str:
    """The start of a page for a notification, which would show its markup raw."""
    words = []
    line_end = f"{markdown}\n".find("\n", min(4 * _FALLBACK_CHARACTERS, len(markdown)))  # so no link is cut
    for block in _MARKDOWN.parse(markdown[:line_end]):
        parts = block.children or [block]
        words.append("".join(" " if part.type.endswith("break") else part.content for part in parts))
    return " ".join(_UNCLOSED.sub("", " ".join(words)).split()) or markdown.strip()


async def send_page(
    api: Api, method: str, page: Page, thread: str, key: str = "", **arguments: object
) -> Json:
    """Slack expands a markdown block into others, and refuses it if they are too many or not on offer."""
    try:
        return await api.send(method, **arguments, **content(page, thread, key=key))
    except SlackError as error:
        if error.code != "invalid_blocks":
            raise
    return await api.send(method, **arguments, **content(page, thread, basic=True, key=key))


def thread_of_button(press: Json) -> str:
    block = str(press["actions"][0].get("block_id", ""))
    if block.startswith(_BUTTONS_BLOCK):
        return block.removeprefix(_BUTTONS_BLOCK)
    return str((press.get("message") or {}).get("thread_ts", ""))


def _sections(markdown: str) -> list[Json]:
    text = outside_code(markdown, lambda prose: _BOLD.sub(r"*\1*", prose))
    pieces = split_markdown(text, _SECTION_CHARACTERS, lambda piece: len(_escape(piece)))
    return [{"type": "section", "text": _mrkdwn(_escape(piece))} for piece in pieces]


def _mrkdwn(text: str) -> Json:
    return {"type": "mrkdwn", "text": text, "verbatim": True}


def _button(number: int, button: Button) -> Json:
    element = {
        "type": "button",
        "action_id": f"button-{number}",
        "text": {"type": "plain_text", "text": one_line(button.label, _LABEL_CHARACTERS)},
        "value": button.command,
    }
    return element if button.tone == "plain" else {**element, "style": button.tone}
