"""What a channel remembers: exchanges, notes, a summary and files. lua/shared/room.lua has the layout."""

import hashlib
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from bot.messages import (
    Attachment,
    Conversation,
    Exchange,
    Gap,
    Incoming,
    Note,
    Outcome,
    Person,
    Remark,
    Span,
)
from bot.store import keys
from bot.store.redis.database import Argument
from bot.store.redis.runner import Runner, as_mapping

_READ_BATCH = 100
_GAP_CHARACTERS = 2000
_ITEM = TypeAdapter[Exchange | Note](Exchange | Note, config={"defer_build": True})


@dataclass(frozen=True)
class Recollection:
    thread: list[Exchange]  # every list is oldest first
    recent: list[Exchange]
    notes: list[Note]
    total: int  # exchanges and notes in the room
    attachments: list[Attachment]
    summary: str
    unsummarised: int
    erased_ms: Mapping[str, str]
    at_ms: int

    def was_erased(self, remark: Remark) -> bool:
        """The platform still holds what was erased here, and reading it back would undo the erase."""
        erased = (self.erased_ms.get(tag, "0") for tag in ("all", author_tag(remark.author)))
        return remark.at * 1000 <= max(map(int, erased)) or f"message:{remark.id}" in self.erased_ms


class Changes(NamedTuple):
    version: str
    ids: list[str]  # of exchanges and notes that were added, revised or dropped
    from_scratch: bool  # the version asked about is unknown or too old, so these are all the room's ids
    total: int


class Stored(NamedTuple):
    item: Exchange | Note
    previous_id: str  # of the exchange before it in its thread


@dataclass(frozen=True)
class SummaryWork:
    token: str
    summary: str
    exchanges: list[Exchange]  # not in the summary yet, oldest first


class MemoryWrite:
    """What one turn adds to its room. Adding the same again, after a crash, changes nothing."""

    def __init__(self, incoming: Incoming, began_ms: int, retention: float, recalled_ms: int = 0) -> None:
        """Nothing is kept after an erase of the message itself, or of memory read since `recalled_ms`."""
        self._incoming = incoming
        self._id = keys.item_id(incoming, began_ms)
        self._at = began_ms / 1000
        self._thread = keys.part(incoming.conversation.thread)
        self._trace_tags = ["trace", f"trace:{self._thread}", f"ref:{incoming.ref}"]
        room, author = keys.room(incoming.conversation), author_tag(incoming.author)
        self.arguments: list[Argument] = [room, author, began_ms, recalled_ms, round(retention * 1000)]

    def add_exchange(self, outcome: Outcome) -> None:
        asked = self._incoming
        question = " ".join([asked.text, *(f"[attached {file.name}]" for file in asked.files)])
        question += " [edited]" if asked.edited else ""
        exchange = Exchange(
            id=self._id,
            message_id=asked.id,
            author=asked.author,
            question=question,
            answer=outcome.answer,
            at=self._at,
        )
        tags = ["exchange", f"thread:{self._thread}", *self._trace_tags]
        self._add(self._id, tags, exchange.model_dump_json(), outcome.model_dump_json())

    def add_gap(self, tried: str = "") -> None:
        asked = self._incoming
        gap = Gap(
            id=f"{self._id}-gap",
            message_id=asked.id,
            author=asked.author,
            question=asked.text[:_GAP_CHARACTERS],
            answer="",
            at=self._at,
            thread=asked.conversation.thread,
            tried=tried,
        )
        self._add(gap.id, ["gap", f"gap:{asked.ref}"], gap.model_dump_json())

    def add_trace(self, outcome: Outcome) -> None:
        """Steps with no exchange: `steps` can show them, and no prompt holds them."""
        self._add(self._id, ["ran", *self._trace_tags], "", outcome.model_dump_json())

    def add_notes(self, texts: Sequence[str], replaced_ids: Sequence[str] = ()) -> None:
        for note_id in replaced_ids:
            self._add(note_id, [], "")
        for number, text in enumerate(texts):
            note = Note(
                id=f"{self._id}-note{number:02d}", author=self._incoming.author, text=text, at=self._at
            )
            self._add(note.id, ["note"], note.model_dump_json())

    def add_attachment(self, number: int, attachment: Attachment, content: bytes) -> str:
        """Returns the key that it will have."""
        tags = ["file", f"files:{self._thread}", _file_tag(self._incoming.conversation, attachment.name)]
        item_id = f"{self._id}-file{number:02d}"
        self._add(item_id, tags, attachment.model_dump_json(), content)
        return keys.item(self._incoming.conversation, item_id)

    def add_waiting_run(self, approval_id: str, data: str) -> None:
        self._add(f"{self._id}-run", [f"run:{approval_id}"], data)

    def _add(self, item_id: str, tags: Sequence[str], data: str, blob: str | bytes = "") -> None:
        self.arguments += [item_id, " ".join(tags), data, blob]


class Memory:
    """`retention` is in seconds."""

    def __init__(self, run: Runner) -> None:
        self._run = run

    async def now_ms(self, where: Conversation) -> int:
        return int(await self._on(where, "now"))

    async def keep(self, where: Conversation, write: MemoryWrite) -> None:
        await self._on(where, "memory/keep", *write.arguments)

    async def revise(self, edited: Incoming, retention: float) -> None:
        """Puts an edited question in place of the one remembered, if there is one."""
        where = edited.conversation
        data = await self._newest(where, f"ref:{edited.ref}", "data", retention)
        if data and (outcome := await self.outcome(where, edited.ref, retention)):
            exchange = Exchange.model_validate_json(data)
            asked = edited.model_copy(update={"author": exchange.author})
            write = MemoryWrite(asked, round(exchange.at * 1000), retention)
            write.add_exchange(outcome)
            await self._on(where, "memory/revise", *write.arguments)

    async def recall(self, where: Conversation, retention: float) -> Recollection:
        thread, recent, notes, total, files, summary, unsummarised, erased, now = await self._on(
            where, "memory/recall", keys.part(where.thread), round(retention * 1000)
        )
        attachments = (Attachment.model_validate_json(file) for file in reversed(files))
        return Recollection(
            thread=[Exchange.model_validate_json(item) for item in reversed(thread)],
            recent=[Exchange.model_validate_json(item) for item in reversed(recent)],
            notes=[Note.model_validate_json(item) for item in reversed(notes)],
            total=total,
            attachments=list({attachment.name: attachment for attachment in attachments}.values()),
            summary=summary.decode(),
            unsummarised=unsummarised,
            erased_ms=as_mapping(erased),
            at_ms=now,
        )

    async def changes(self, where: Conversation, since: str | None, retention: float) -> Changes:
        version, known, ids, total = await self._on(
            where, "memory/changes", since or "", round(retention * 1000)
        )
        return Changes(version.decode(), list(dict.fromkeys(map(bytes.decode, ids))), not known, total)

    async def read(self, where: Conversation, ids: Sequence[str]) -> list[Stored]:
        """Those of the exchanges and notes that are still stored, in the order given."""
        found = []
        for start in range(0, len(ids), _READ_BATCH):
            rows = await self._on(where, "memory/read", *ids[start : start + _READ_BATCH])
            found += [Stored(_ITEM.validate_json(data), previous.decode()) for data, previous in rows]
        return found

    async def exchanges(
        self, where: Conversation, limit: int, retention: float
    ) -> tuple[int, list[Exchange]]:
        total, items = await self._list(where, "exchange", "data", limit, retention)
        return total, [Exchange.model_validate_json(item) for item in reversed(items)]

    async def notes(self, where: Conversation, limit: int, retention: float) -> tuple[int, list[Note]]:
        total, items = await self._list(where, "note", "data", limit, retention)
        return total, [Note.model_validate_json(item) for item in reversed(items)]

    async def attachments(self, where: Conversation, limit: int, retention: float) -> list[Attachment]:
        _, items = await self._list(where, "file", "data", limit, retention)
        return [Attachment.model_validate_json(item) for item in reversed(items)]

    async def summary(self, where: Conversation) -> str:
        text: bytes | None = await self._run("read", f"{keys.room(where)}summary", "HGET", "text")
        return (text or b"").decode()

    async def attachment_content(self, where: Conversation, name: str, retention: float) -> bytes | None:
        return await self._newest(where, _file_tag(where, name), "blob", retention)

    async def outcome(self, where: Conversation, ref: str, retention: float) -> Outcome | None:
        """The outcome with this reference, or else the last in the thread, or else in the channel."""
        last = f"trace:{keys.part(where.thread)}" if where.thread else "trace"
        found = await self._newest(where, f"ref:{keys.part(ref)}" if ref else last, "blob", retention)
        if not found:
            return None
        outcome = Outcome.model_validate_json(found)
        if delivery := await self._newest(where, f"ref:{outcome.ref}", "delivery", retention):
            return outcome.model_copy(update={"spans": (*outcome.spans, Span.model_validate_json(delivery))})
        return outcome

    async def waiting_run(self, where: Conversation, approval_id: str, retention: float) -> bytes | None:
        return await self._newest(where, f"run:{keys.part(approval_id)}", "data", retention)

    async def take_waiting_run(self, where: Conversation, approval_id: str) -> bool:
        return bool(await self._on(where, "memory/take", f"run:{keys.part(approval_id)}"))

    async def erase(self, where: Conversation, person: Person | None) -> int:
        """Erases the room, or what one person said in it. Returns the number of items."""
        total = 0
        while erased := await self._on(where, "memory/erase", author_tag(person) if person else "all"):
            total += erased
        return total

    async def forget(self, where: Conversation, item: Exchange | Note) -> int:
        """Erases a note with the exchange that gave it, or an exchange with its notes. Returns how many."""
        return int(await self._on(where, "memory/forget", item.id, exchange_id(item)))

    async def erased_since(self, incoming: Incoming, began_ms: int, recalled_ms: int) -> bool:
        arguments = (author_tag(incoming.author), began_ms, recalled_ms)
        return bool(await self._on(incoming.conversation, "memory/erased", *arguments))

    async def retain(self, where: Conversation, retention: float) -> None:
        last: bytes | None = b""
        while last is not None:
            last = await self._on(where, "memory/retain", round(retention * 1000), last)

    async def begin_summary(self, where: Conversation) -> SummaryWork | None:
        token = secrets.token_hex(8)
        found = await self._on(where, "memory/begin_summary", token)
        if not found:
            return None
        summary, items = found
        return SummaryWork(
            token, summary.decode(), [Exchange.model_validate_json(i) for i in reversed(items)]
        )

    async def end_summary(
        self, where: Conversation, work: SummaryWork, covered: Sequence[Exchange], text: str, retention: float
    ) -> None:
        span = (covered[0].id, covered[-1].id)
        arguments = (work.token, text, *span, round(retention * 1000), int(bool(work.summary)))
        await self._on(where, "memory/end_summary", *arguments)

    async def _newest(self, where: Conversation, tag: str, field: str, retention: float) -> bytes | None:
        _, items = await self._list(where, tag, field, 1, retention)
        return items[0] if items else None

    async def _list(
        self, where: Conversation, tag: str, field: str, limit: int, retention: float
    ) -> tuple[int, list[bytes]]:
        total, items = await self._on(where, "memory/list", tag, field, limit, round(retention * 1000))
        return total, items

    async def _on(self, where: Conversation, script: str, *arguments: Argument) -> Any:
        return await self._run(script, keys.room(where), *arguments)


def exchange_id(item: Exchange | Note) -> str:
    """For a note, of the exchange in which it was given."""
    return item.id.rpartition("-note")[0] if isinstance(item, Note) else item.id


def whole_workspace(where: Conversation) -> Conversation:
    """A room that holds only the times of `forget me`, for channels in which the bot has no memory."""
    return Conversation(platform=where.platform, workspace=where.governing_workspace, channel="")


def author_tag(person: Person) -> str:
    return f"by:{keys.part(person.id)}"


def _file_tag(where: Conversation, name: str) -> str:
    return f"name:{keys.part(where.thread)}:{hashlib.blake2s(name.encode(), digest_size=8).hexdigest()}"
