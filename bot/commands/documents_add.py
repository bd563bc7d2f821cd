"""`docs add`: reads files or a page, stores the text, and only then swaps it in."""

import asyncio
import itertools
import logging
import re
import secrets
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from bot.commands.context import CommandContext
from bot.commands.documents import setting_key, size, unread, warnings
from bot.commands.parse import unquoted
from bot.commands.table import WORKSPACE, argument, command
from bot.common.documents import Skipped
from bot.common.errors import Refused
from bot.common.fair_queue import FILES
from bot.common.limits import DOCUMENT_CHARACTERS, DOCUMENT_NAMES, FILES_PER_MESSAGE
from bot.common.redaction import redact
from bot.common.threads import in_thread
from bot.common.wording import one_line
from bot.messages import FileRef, Incoming
from bot.model.protocol import ModelError
from bot.platform import CommandReply, SurfaceError
from bot.reply.markdown import escape_markdown, inline_code
from bot.search.documents import MOST_EMBEDDED, embed_documents, packed
from bot.store import keys
from bot.store.documents import SETTING_PREFIX, Content
from bot.store.ledger import Payer
from bot.tool import ToolError
from bot.turn.files import download, slot_for
from bot.turn.metering import metered_embed

log = logging.getLogger(__name__)

FIRST_PROGRESS_SECONDS = 5.0
_PROGRESS_SECONDS = 30
_NAME_CHARACTERS = 100
# A link as chat writes it: with a label, in brackets, or bare.
_LINK = re.compile(
    r"\[[^\]]*\]\((https?://\S+)\)|<(https?://[^\s|>]+)(?:\|[^>]*)?>|(https?://\S+)", re.IGNORECASE
)
_NO_SCHEME = re.compile(r"(?:^|\s)((?:www\.\S+)|(?:[\w-]+\.)+[a-z]{2,}/\S*)$", re.IGNORECASE)


@command("docs add", admin=True, takes_file=True)
async def add(
    context: CommandContext,
    name: str = argument("What to call it; the file's name if left out. The same name replaces", ""),
    url: str = argument("A page or file to add, in place of attached files", "", rest=True),
    workspace: bool = WORKSPACE,
) -> CommandReply:
    """Add the attached documents, a ZIP of them, or a web page"""
    files, where = context.call.files, context.where
    name, url = _name_and_link(unquoted(f"{name} {url}".strip()))
    if where.direct and not workspace:
        raise Refused("DMs have the workspace's documents. Add `--workspace` to add one of those.")
    if where.private and not workspace:
        raise Refused("The whole channel could search what is added in this private thread. Add it there.")
    if bool(files) == bool(url):
        raise Refused("Either attach files to a message that says `/docs add`, or give a URL.")
    if len(files) > FILES_PER_MESSAGE:
        raise Refused(f"One message can bring at most {FILES_PER_MESSAGE} files. A ZIP can hold more.")
    if len(name) > _NAME_CHARACTERS:
        raise Refused(f"A document's name can have at most {_NAME_CHARACTERS} characters.")

    adding = _Adding(context, await context.as_message(), workspace)
    done = asyncio.Event()
    reporting = asyncio.create_task(adding.report_progress(done))
    try:
        if url or name:
            await adding.add(name, files, url)
        else:
            for file in files:
                await adding.add(one_line(redact(file.name), _NAME_CHARACTERS), [file])
    finally:
        done.set()
        await reporting  # else its last words could arrive after the reply, and replace it
    return CommandReply("\n".join([*adding.lines, *warnings(context)]).strip(), ok=adding.added)


@dataclass
class _Adding:
    context: CommandContext
    message: Incoming
    workspace: bool
    lines: list[str] = field(default_factory=list)  # of the reply
    added: bool = False
    _doing: str = "reading"

    async def add(self, name: str, files: Sequence[FileRef], url: str = "") -> None:
        context, named = self.context, bool(name)
        name = name or _name_for(url)
        key = setting_key(name)
        replaces = key in context.own_settings(self.workspace)
        try:
            self._check_room(key, 0)
            async with FILES.slot():
                content = (
                    await self._fetch(url, name if named else "")
                    if url
                    else await self._read(files, replaces)
                )
                self._check_room(key, content.listing(name).characters)
                content, caveat = await self._with_vectors(content)
                blob = await self._store(content)
        except (Refused, ToolError) as error:
            kept = " The earlier one stays as it was." if replaces else ""
            reason = escape_markdown(str(error)) if isinstance(error, ToolError) else str(error)
            self.lines.append(f"I couldn't add {inline_code(name)}: {reason.rstrip('.')}.{kept}")
            return
        listing, verb = content.listing(name), "replaced" if replaces else "added"
        await context.change(
            f"{verb} the document {name}", {key: listing.model_dump()}, workspace=self.workspace, blob=blob
        )
        self.added = True
        done = f"{inline_code(name)} is {verb} {context.place(self.workspace)}: {size(listing)}."
        self.lines += [f"{done} {caveat}".strip(), *unread(listing)]

    async def report_progress(self, done: asyncio.Event) -> None:
        for number in itertools.count(1):
            with suppress(TimeoutError):
                await asyncio.wait_for(
                    done.wait(), _PROGRESS_SECONDS if number > 1 else FIRST_PROGRESS_SECONDS
                )
                return
            progress = CommandReply(f"Still {self._doing}…", private=False, interim=number)
            with suppress(SurfaceError):
                if show := self.context.call.show_progress:
                    await show(progress.text)
                else:
                    await self.context.surface.tell(self.message, progress)

    async def _read(self, files: Sequence[FileRef], replaces: bool) -> Content:
        documents, skipped = [], []
        for number, file in enumerate(files, 1):
            name = one_line(redact(file.name), _NAME_CHARACTERS)
            self._doing = f"reading {inline_code(name)}" + f" ({number} of {len(files)})" * (len(files) > 1)
            try:
                async with slot_for(file):
                    data = await download(self.context.surface, self.message, file)
                    reading = await self.context.services.toolkit.read_documents(name, data)
            except (Refused, ToolError) as error:
                if len(files) == 1:
                    raise
                if replaces:  # else the earlier copy of this file would be lost
                    raise ToolError(f"{name}: {error}") from None
                skipped.append(Skipped(name, str(error)))
            else:
                documents += reading.documents
                skipped += reading.skipped
        if not documents:
            raise ToolError(" ".join(f"{file.name}: {file.reason}" for file in skipped))
        return Content(documents, skipped)

    async def _fetch(self, url: str, name: str) -> Content:
        toolkit = self.context.services.toolkit
        self._doing = "reading the page"
        found_at, media_type, data = await toolkit.fetch(url)
        parts = urlsplit(found_at)
        filename = unquote(parts.path.rstrip("/").rpartition("/")[2]) or parts.netloc
        documents, skipped = await toolkit.read_documents(filename, data, content_type=media_type)
        if len(documents) == 1:
            documents = [documents[0]._replace(name=name or one_line(documents[0].title, _NAME_CHARACTERS))]
        return Content(documents, skipped, url)  # not where it led, which may be a signed address

    def _check_room(self, key: str, characters: int) -> None:
        settings, place = self.context.own_settings(self.workspace), self.context.place(self.workspace)
        others = [
            each.value for name, each in settings.items() if name.startswith(SETTING_PREFIX) and name != key
        ]
        if len(others) >= DOCUMENT_NAMES:
            raise Refused(f"the limit is {DOCUMENT_NAMES} documents {place}. A ZIP counts as one")
        if characters + sum(other["characters"] for other in others) > DOCUMENT_CHARACTERS:
            raise Refused(f"the documents {place} would pass the limit of {DOCUMENT_CHARACTERS:,} characters")

    async def _with_vectors(self, content: Content) -> tuple[Content, str]:
        """With a sentence for the reply, if embeddings are on and it gets none."""
        services = self.context.services
        embed = metered_embed(services, self.context.rules, Payer(self.context.where, self.message.author))
        if not (embed and services.settings.embedding_model):
            return content, ""

        def progress(done: int, total: int) -> None:
            self._doing = f"making embeddings ({done:,} of {total:,} passages)"

        reason = f"it has more than {MOST_EMBEDDED:,} passages."
        try:
            if vectors := await embed_documents(content.documents, embed, progress):
                return content.with_vectors(services.settings.embedding_model, vectors), ""
        except ModelError as error:
            log.warning("could not embed a document: %s", error)
            reason = "the embedding model failed. Adding it again tries anew."
        except Refused as refusal:
            reason = str(refusal)
        return content, f"It is found by its words alone: {reason}"

    async def _store(self, content: Content) -> str:
        store, where, name = self.context.store, self.context.where, secrets.token_hex(12)
        blob = await in_thread(packed, content)
        async with store.files.reserve(
            self.context.services.settings, where, keys.blob(where, name), len(blob)
        ):
            await store.settings.put_blob(where, name, blob)
        return name


def _name_and_link(text: str) -> tuple[str, str]:
    """Either may be missing, and a name may have spaces."""
    link = _LINK.search(text) or _NO_SCHEME.search(text)
    if not link:
        return " ".join(text.split()), ""
    url = next(filter(None, link.groups()))
    name = unquoted(" ".join(text.replace(link[0], " ").split()))
    return name, url if link.re is _LINK else f"https://{url}"


def _name_for(url: str) -> str:
    """The address without its scheme. One too long for a name ends in a hash, so that it stays its own."""
    name = url.partition("://")[2].partition("#")[0].rstrip("/")
    if len(name) <= _NAME_CHARACTERS:
        return name
    return f"{name[: _NAME_CHARACTERS - 9]}~{zlib.crc32(name.encode()):08x}"
