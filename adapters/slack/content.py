"""What a Slack message says and carries, as Markdown and files. Questions and context are read alike."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from adapters.slack.api import Json
from bot.commands.parse import is_command
from bot.messages import FileRef

_TOKEN = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_WORD = re.compile(r"[^\W_]+")
# Where blocks and attachments keep their words, in the order in which Slack shows them.
_TEXT_KEYS = (
    *("pretext", "author_name", "title", "rich_text_title", "subtitle", "text", "body", "description"),
    *("value", "alt_text", "details", "output", "fields", "elements", "blocks", "child_blocks", "tasks"),
    *("rows", "items", "block", "subtext", "footer"),
)
_RICH_TOKENS = {
    "user": "<@{user_id}>",
    "usergroup": "@{usergroup_id}",
    "channel": "<#{channel_id}>",
    "broadcast": "<!{range}>",
    "emoji": ":{name}:",
}
_NO_FALLBACK = "[no preview available]"


def read(message: Json, addressee: str = "") -> tuple[str, tuple[FileRef, ...]]:
    """Mentions of the addressee are left out. Those of others stay as <@ID>."""
    own = _own_words(message)
    if addressee:
        own = re.sub(rf"<@{addressee}(?:\|[^<>]*)?>[:,]?[ \xa0]?", "", own)
    parts, shared = [decode(own, command=is_command(own)).strip()], list(message.get("files") or ())
    for attachment in message.get("attachments") or ():
        if _is_forward(attachment):
            parts.append(_quoted(_forwarded(attachment)))
            shared += attachment.get("files") or ()
        elif not _is_link_preview(attachment):
            text = decode(_attached(attachment)).strip()
            parts.append(text if message.get("bot_id") else _quoted(text))
    files = []
    for file in shared:
        if transcript := whole_transcript(file):
            parts.append(f"[transcript of a clip] {transcript}")
        elif file.get("mode") != "tombstone":  # all that is left of a deleted file
            files.append(read_file(file))
    return "\n".join(filter(None, parts)), tuple(files)


def read_file(file: Json) -> FileRef:
    """A clip, a canvas, an external file and a Connect stub get no address. A stub is named by id."""
    name = file.get("name") or file.get("title") or file["id"]
    if is_clip(file):
        return FileRef(id=file["id"], name=f"{name} transcript.txt")
    if is_canvas(file):
        return FileRef(id=file["id"], name=f"{file.get('title') or name}.html")
    url = "" if file.get("is_external") else file.get("url_private_download") or file.get("url_private") or ""
    return FileRef(id=file["id"], name=name, size=file.get("size") or 0, url=url)


def is_clip(file: Json) -> bool:
    return "transcription" in file or file.get("subtype") in ("slack_audio", "slack_video")


def is_canvas(file: Json) -> bool:
    return file.get("mimetype") == "application/vnd.slack-docs" or file.get("filetype") in ("quip", "canvas")


def whole_transcript(file: Json) -> str:
    """Empty until Slack has made it, and where the message has only its start."""
    preview = (file.get("transcription") or {}).get("preview") or {}
    return "" if preview.get("has_more") else preview.get("content") or ""


def decode(text: str, *, command: bool = False) -> str:
    """What the person typed. Mentions of people keep their ids, and in a command so do those of groups."""
    if "<" in text:
        text = _TOKEN.sub(
            lambda t: t[0] if command and t[1].startswith("!subteam^") else _decode_token(t), text
        )
    return _unescape(text)


def _unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _decode_token(token: re.Match[str]) -> str:
    target, label = token[1], token[2]
    if target.startswith("@"):
        return f"<{target}>"
    if target.startswith("#"):
        return f"#{label}" if label else target
    if target.startswith("!"):
        return label or f"@{target[1:]}"
    if not label:
        return target
    linked_by_slack = target.startswith("tel:") or label in (target, target.partition(":")[2].lstrip("/"))
    return label if linked_by_slack else f"[{label}]({target})"


def _own_words(message: Json) -> str:
    text, blocks = message.get("text") or "", message.get("blocks") or []
    # A person's rich text only repeats the text. A forward does not say whether a person wrote it.
    if text and (_repeats(_mrkdwn(blocks), text) if message.get("is_share") else not message.get("bot_id")):
        blocks = [block for block in blocks if block.get("type") != "rich_text"]
    shown = _mrkdwn(blocks)
    # Beside blocks, the text is for notifications, and often says nothing more.
    return shown if shown and _repeats(text, shown) else f"{text}\n{shown}"


def _repeats(text: str, other: str) -> bool:
    return set(_WORD.findall(text)) <= set(_WORD.findall(other))


def _is_forward(attachment: Json) -> bool:
    return any(attachment.get(key) for key in ("is_share", "is_msg_unfurl", "message_blocks"))


def _is_link_preview(attachment: Json) -> bool:
    """Nobody here wrote it. An app's preview, such as of a ticket, shows what the link would not."""
    return bool(attachment.get("from_url")) and not attachment.get("is_app_unfurl")


def _forwarded(attachment: Json) -> str:
    originals = [entry.get("message") or {} for entry in attachment.get("message_blocks") or ()]
    blocks = [block for holder in (attachment, *originals) for block in holder.get("blocks") or ()]
    text, _ = read(attachment | {"is_share": True, "blocks": blocks, "files": ()})
    author = attachment.get("author_name") or attachment.get("author_subname")
    heading = f"Forwarded from {author}:" if author else "Forwarded:"
    return f"{heading}\n{text or decode(attachment.get('fallback') or '')}"


def _attached(attachment: Json) -> str:
    return _mrkdwn(attachment) or (attachment.get("fallback") or "").removesuffix(_NO_FALLBACK)


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.splitlines())


def _mrkdwn(node: Any) -> str:
    """Any part of a block or an attachment, encoded as a message's text is."""
    if isinstance(node, list):
        return "\n".join(filter(None, map(_mrkdwn, node)))
    if not isinstance(node, dict):
        return "" if node is None else str(node)
    match node.get("type"):
        case "actions":
            return ""
        case "table" | "data_table":
            return "\n".join(_table(node.get("rows") or []))
        case "rich_text_section":
            return _inline(node)
        case "rich_text_preformatted":
            return f"```\n{_inline(node)}\n```"
        case "rich_text_quote":
            return _quoted(_inline(node))
        case "rich_text_list":
            return "\n".join(_list(node))
        case "plain_text" | "raw_text" | "raw_number" | "markdown":
            return _escape(_unescape(str(node.get("text") or node.get("value", ""))))
    if node.get("title") and node.get("value"):
        return f"{node['title']}: {node['value']}"
    if node.get("title") and node.get("title_link"):
        node = node | {"title": f"<{node['title_link']}|{node['title']}>"}
    return _mrkdwn([node.get(key) for key in _TEXT_KEYS])


def _table(rows: list[list[Json | None]]) -> Iterator[str]:
    for number, row in enumerate(rows):
        # Decoded first, since the "|" in <url|label> must not be escaped.
        cells = (" ".join(decode(_mrkdwn(cell)).split()).replace("|", "\\|") for cell in row)
        yield _escape(f"| {' | '.join(cells)} |")
        if number == 0:
            yield "|" + "---|" * len(row)


def _list(node: Json) -> Iterator[str]:
    for number, item in enumerate(node.get("elements") or (), start=1 + (node.get("offset") or 0)):
        marker = f"{number}." if node.get("style") == "ordered" else "-"
        yield f"{'  ' * (node.get('indent') or 0)}{marker} {_mrkdwn(item)}"


def _inline(section: Json) -> str:
    return "".join(map(_element, section.get("elements") or ())).strip("\n")


def _element(element: Json) -> str:
    if token := _RICH_TOKENS.get(element.get("type", "")):
        return token.format_map(defaultdict(str, element))
    text = _escape(str(element.get("text") or element.get("fallback") or element.get("value") or ""))
    if not text and "timestamp" in element:
        with suppress(TypeError, ValueError, OverflowError, OSError):
            text = f"{datetime.fromtimestamp(element['timestamp'], UTC):%Y-%m-%d %H:%M} UTC"
    if url := element.get("url"):
        return f"<{_escape(url).replace('|', '%7C')}|{text}>"
    return f"~~{text}~~" if (element.get("style") or {}).get("strike") else text


def _escape(text: str) -> str:
    return html.escape(text, quote=False)
