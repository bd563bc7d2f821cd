"""The core's Markdown and buttons, as Discord wants them."""

import hashlib
import io
import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import quote

import discord

from bot.messages import Address, File, Source
from bot.platform import Button, CommandReply, Page, Style, SurfaceError
from bot.reply.markdown import ZERO_WIDTH_SPACE, escape_markdown, outside_code, tables_as_text
from bot.reply.render import unsent_file_notice
from bot.reply.split import split_markdown

MESSAGE_LIMIT = 2000
FOOTER_LIMIT = 600
UPLOAD_BYTES = 10 * 1024 * 1024
_FILES_PER_MESSAGE = 10

_BUTTON_STYLES = {"primary": "primary", "plain": "secondary", "danger": "danger"}
_INVISIBLE_DIGITS = "\u200b\u200c\u200d\u2060"
KEY_MARK = re.compile(f" [{_INVISIBLE_DIGITS}]{{16}}$")
_SEPARATOR = " · "
_IMAGE = re.compile(r"!(\[[^\[\]\n]+\]\(https?://)")
_SCHEME = re.compile(r"https?:/+")
_LINK_LABEL = re.compile(r"(?<!\\)\[((?:\\.|[^\[\]\\\n]){1,300})\](?=\(<?https?://)")
_ESCAPE = re.compile(r"(?<=[^\W_])\\_(?=[^\W_])|\\([!-/:-@\[-`{-~])")
_UNSAFE_IN_LABEL = {"[": "(", "]": ")", "\\": "\u29f5", "<": "\u2039"}
_LOOKALIKES = {"*": "\u2217", "_": "\uff3f", "~": "\u223c", "|": "\u2223", "`": "\u02cb"}
_DEEP_HEADING = re.compile(r"^#{4,6}(?= )", re.MULTILINE)
_SMALL_PRINT = re.compile(r"^-(?=# )", re.MULTILINE)
_CROWD = re.compile(r"(?<![\w/])@(?=(?:everyone|here)\b)|<@(?=&\d)")


def measure(text: str) -> int:
    """UTF-16 units, the strictest way in which Discord may count."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` units."""
    line = " ".join(text.split())
    if measure(line) <= limit:
        return line
    return line.encode("utf-16-le", "ignore")[: 2 * (limit - 1)].decode("utf-16-le", "ignore").rstrip() + "…"


def prepare(markdown: str) -> str:
    return outside_code(tables_as_text(markdown), _in_dialect)


def _in_dialect(text: str) -> str:
    text = _DEEP_HEADING.sub("###", _IMAGE.sub(r"\1", text))
    text = _LINK_LABEL.sub(lambda link: f"[{_label(link[1])}]", text)
    # Small print is kept for the footer, so that an answer cannot pass off a line as the bot's record.
    return _inert(_SMALL_PRINT.sub(r"\\-", text))


def _label(markdown: str) -> str:
    """Discord shows a backslash in a link's label. Signs that would pair up as markup become lookalikes."""

    def unescape(escape: re.Match[str]) -> str:
        if not (sign := escape[1]):
            return "_"  # inside a word, where it is no markup
        if sign in _LOOKALIKES and markdown.count(escape[0]) > 1:
            return _LOOKALIKES[sign]
        return _UNSAFE_IN_LABEL.get(sign, sign)

    # Discord does not mask a link whose label is itself an address.
    return _ESCAPE.sub(unescape, _SCHEME.sub("", markdown))


def _inert(text: str) -> str:
    """allowed_mentions stops the ping. This stops it from looking like one, or being copied as one."""
    return _CROWD.sub(rf"\g<0>{ZERO_WIDTH_SPACE}", text)


def footer(text: str, sources: Sequence[Source]) -> str:
    # Escaping can double the text, and must leave room for the count of the sources left out.
    parts = [_inert(escape_markdown(shorten(text, 280)))] if text.strip() else []
    left_out = 0
    for link in map(_link, sources):
        if measure(_SEPARATOR.join([*parts, link])) <= FOOTER_LIMIT - 20:
            parts.append(link)
        else:
            left_out += 1
    if left_out:
        parts.append(f"+{left_out} more")
    return "-# " + _SEPARATOR.join(parts) if parts else ""


def _link(source: Source) -> str:
    label = _SCHEME.sub("", source.title.strip() or source.url)
    title = _inert(escape_markdown(shorten(label, 60))) or "source"
    if not source.url.startswith(("https://", "http://")):
        return title
    address = quote(source.url, safe="%/:?#=&+,;@!$~", errors="replace")
    return f"[{_label(title)}](<{address}>)"


def key_mark(key: str) -> str:
    """32 bits of the key, in characters of no width. The space keeps them out of a link before them."""
    number = int.from_bytes(hashlib.blake2s(key.encode(), digest_size=4).digest())
    return " " + "".join(_INVISIBLE_DIGITS[number >> shift & 3] for shift in range(0, 32, 2))


STYLE = Style(
    MESSAGE_LIMIT - len(key_mark("")), measure, prepare, footer, draft_interval=1.2, file_bytes=UPLOAD_BYTES
)


def thread_title(to: Address) -> str:
    visible = "".join(c if c.isprintable() else " " for c in to.title)
    return shorten(visible if visible.strip() else "Chat", 100)


def content(page: Page) -> str:
    mention = f"<@{page.notify.id}>" if page.notify else ""
    return "\n".join(part for part in (mention, page.text, page.footer) if part)


def view(buttons: Sequence[Button]) -> discord.ui.View:
    shown = discord.ui.View(timeout=None)
    for place, button in enumerate(buttons[:25]):
        # The place keeps ids unique within a message, as Discord demands, when two buttons run one command.
        style, custom_id = discord.ButtonStyle[_BUTTON_STYLES[button.tone]], f"{place}:{button.command}"
        shown.add_item(discord.ui.Button(style=style, label=shorten(button.label, 80), custom_id=custom_id))
    shown.stop()  # so that discord.py does not keep it: any replica answers a press, from its id alone
    return shown


def uploads(files: Sequence[File], description: str | None = None) -> list[discord.File]:
    if _size(files) > UPLOAD_BYTES:
        raise SurfaceError("too_long", "Discord takes files of up to 10 MiB")
    return [
        discord.File(io.BytesIO(file.content), file.name, description=description or file.description or None)
        for file in files
    ]


def button_command(custom_id: str) -> str:
    return custom_id.partition(":")[2]


def reply_messages(reply: CommandReply, last_line: str = "") -> list[tuple[Page, Sequence[File]]]:
    """The last page takes the files that fit, and the others follow it. One that is too large is named."""
    groups: list[list[File]] = [[]]
    for file in reply.files:
        if len(file.content) > UPLOAD_BYTES:
            reply = replace(reply, text=f"{reply.text}\n\n{unsent_file_notice(file, UPLOAD_BYTES)}")
        elif len(groups[-1]) == _FILES_PER_MESSAGE or _size([*groups[-1], file]) > UPLOAD_BYTES:
            groups.append([file])
        else:
            groups[-1].append(file)
    *earlier, last = reply_pages(reply, last_line)
    more = [(Page("More files:"), group) for group in groups[1:]]
    return [*((page, ()) for page in earlier), (last, groups[0]), *more]


def _size(files: Sequence[File]) -> int:
    return sum(len(file.content) for file in files)


def reply_pages(reply: CommandReply, last_line: str = "") -> list[Page]:
    """At least one page. The last has the buttons."""
    room = MESSAGE_LIMIT - measure(last_line) - 1
    *earlier, last = split_markdown(prepare(reply.text), room, measure) or [""]
    return [*map(Page, earlier), Page(last if last.strip() else "Done.", last_line, reply.buttons)]
