"""The one writer of a turn's reply. It sends the newest view, so a slow platform skips frames.

Pages are posted once and then replaced whole, since a repeated edit is harmless. Each post is recorded
before and after it is sent; one with no recorded result is looked for before it is sent again.
"""

import asyncio
import itertools
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress

from pydantic import BaseModel, ConfigDict

from bot.messages import File, Incoming
from bot.platform import DELIVERY, Page, Surface, SurfaceError
from bot.reply.pacing import Pacing
from bot.reply.render import View, paginate, unsent_file_notice

log = logging.getLogger(__name__)

_SMALLEST_LIMIT = 400


class _Slot(BaseModel):
    model_config = ConfigDict(defer_build=True)

    number: int  # never reused, so that a platform does not take a new post for a repeat of a deleted one
    since: float
    message_id: str | None = None
    posted_again: bool = False  # the earlier try was not found, but may yet arrive


class _Sent(BaseModel):
    model_config = ConfigDict(defer_build=True)

    slots: list[_Slot] = []
    posts: int = 0
    notified_for: list[str] = []  # the buttons' commands, of the last view that notified somebody
    upload_since: float | None = None  # of the file under way
    uploaded: int = 0  # files so far

    @property
    def message_ids(self) -> list[str]:
        return [slot.message_id for slot in self.slots if slot.message_id]


class Writer:
    def __init__(
        self,
        surface: Surface,
        to: Incoming,
        *,
        saved: str | None,
        save: Callable[[str], Awaitable[None]],
        sending: Callable[[], AbstractAsyncContextManager[None]],
        pacing: Pacing,
    ) -> None:
        self._surface = surface
        self._to = to.address
        self._ref = to.ref
        self._sent = _Sent.model_validate_json(saved) if saved else _Sent()
        self._save_as = save
        self._sending = sending
        self._pacing = pacing
        self._limit = surface.style.limit
        self._showing: dict[int, tuple[object, ...]] = {}  # by slot number; unknown after a takeover
        self._changed = asyncio.Event()
        self._closed = asyncio.Event()
        self._indicator: asyncio.Task[None] | None = None
        self._indicator_shown = bool(saved)

    @property
    def message_ids(self) -> list[str]:
        return self._sent.message_ids

    def notify(self) -> None:
        self._changed.set()

    @asynccontextmanager
    async def drafting(self, view: Callable[[], View]) -> AsyncIterator[None]:
        """Shows `view()` whenever notified, for as long as the block runs."""
        self._closed.clear()
        task = asyncio.create_task(self._draft_forever(view))
        try:
            yield
        except Exception:
            await self._close(task)
            raise
        except BaseException:
            task.cancel()
            raise
        await self._close(task)

    async def begin(self, draft: View) -> bool:
        """Shows a first draft and waits for it. False if nothing can be shown here."""
        return await self._show_until_sent(draft, final=False)

    async def deliver(self, view: View | None) -> bool:
        """Shows the view, however many tries that takes. False if it cannot be shown here at all.

        With None, whatever was shown is taken back.
        """
        delivered = await self._show_until_sent(view, final=True)
        if self._indicator:
            await self._indicator
        if self._indicator_shown:
            await self._surface.show_working(self._to, False)
        return delivered

    async def _show_until_sent(self, view: View | None, *, final: bool) -> bool:
        give_up, failures = time.monotonic() + DELIVERY.seconds, itertools.count(1)
        while True:
            try:
                await self._show(view, final=final)
                return True
            except SurfaceError as error:
                if not self._recover(error) or time.monotonic() > give_up:
                    log.error("could not deliver the reply: %s", error)
                    return False
                log.info("delivery will be tried again: %s", error)
                if error.retry_after:
                    place = await self._pacing.queue_retry(editing=bool(self._sent.message_ids))
                    await asyncio.sleep(error.retry_after + place)
                elif error.fault == "retry":
                    await asyncio.sleep(DELIVERY.pause(next(failures)))

    async def _close(self, drafts: asyncio.Task[None]) -> None:
        # A send under way is left to end, so that it cannot land after the final one.
        self._closed.set()
        self._changed.set()
        await drafts
        self._changed.clear()

    async def _draft_forever(self, view: Callable[[], View]) -> None:
        shown_text, next_draft = False, 0.0
        while await self._changed.wait() and not self._closed.is_set():
            self._changed.clear()
            newest, interval = view(), self._pacing.between_drafts()
            if not self._indicator:
                self._indicator_shown = True
                self._indicator = asyncio.create_task(self._surface.show_working(self._to, True))
            wait = next_draft - time.monotonic()
            if wait > 0 and not shown_text and not newest.text:
                # Progress on steps waits for the interval, but the answer's first words go out at once.
                await self._until(self._changed, wait)
                self._changed.set()
                continue
            try:
                await self._show(newest, final=False)
                shown_text, wait = shown_text or bool(newest.text), interval
            except SurfaceError as error:
                if not self._recover(error):
                    return
                shown_text, wait = True, max(error.retry_after or 0, interval)
                self._changed.set()
            next_draft = time.monotonic() + wait
            if shown_text:
                await self._until(self._closed, wait)

    @staticmethod
    async def _until(event: asyncio.Event, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(event.wait(), seconds)

    def _recover(self, error: SurfaceError) -> bool:
        if error.fault == "too_long" and self._limit > _SMALLEST_LIMIT:
            self._limit = self._limit * 2 // 3
            return True
        return error.fault == "retry"

    async def _show(self, view: View | None, *, final: bool) -> None:
        if view is None:
            await self._take_back()
            return
        commands = [button.command for button in view.buttons]
        if view.notify and commands != self._sent.notified_for:
            await self._take_back()  # an edit notifies nobody, so the pages are posted anew
            self._sent.notified_for = commands
        pages, slots = paginate(view, self._surface.style, self._limit, final=final), self._sent.slots
        index = 0
        while index < len(pages):
            try:
                await self._show_page(index, pages[index])
                index += 1
            except SurfaceError as error:
                if error.fault != "gone" or not slots[index].message_id:
                    raise
                # Deleted, or past editing. The later pages move up, and a new last one is posted.
                await self._remove(index)
        await self._remove_from(len(pages))
        if final and self._sent.upload_since is None and not self._sent.uploaded:
            await self._remove_duplicates()
        for file in view.files[self._sent.uploaded :]:
            await self._upload(file)

    async def _show_page(self, index: int, page: Page) -> None:
        slots = self._sent.slots
        if index == len(slots):
            await self._pace(page, first=True)
            slots.append(_Slot(number=self._sent.posts, since=time.time()))
            self._sent.posts += 1
        elif not await self._arrived(slots[index]):
            slots[index].posted_again = True

        slot = slots[index]
        content = (page.text, page.footer, page.buttons, page.final and bool(page.buttons))
        if self._showing.pop(slot.number, None) != content:
            await (self._edit(slot, slot.message_id, page) if slot.message_id else self._post(slot, page))
        self._showing[slot.number] = content

    async def _post(self, slot: _Slot, page: Page) -> None:
        await self._save()
        try:
            async with self._sending():
                slot.message_id = await self._surface.post(self._to, page, self._key(slot))
        except SurfaceError as error:
            if error.unsent and not slot.posted_again:
                self._sent.slots.remove(slot)  # looking for it would only spend another rate limit
            raise
        await self._save()

    async def _edit(self, slot: _Slot, message_id: str, page: Page) -> None:
        await self._pace(page, first=False)
        async with self._sending():
            await self._surface.edit(self._to, message_id, page, self._key(slot))

    async def _pace(self, page: Page, *, first: bool) -> None:
        if not page.final and (wait := await self._pacing.take_draft(first=first)):
            raise SurfaceError("retry", "drafts are being paced", retry_after=wait)

    async def _arrived(self, slot: _Slot) -> bool:
        if slot.message_id is None:
            slot.message_id = await self._find(self._key(slot), slot.since)
            if slot.message_id:
                await self._save()
        return slot.message_id is not None

    async def _find(self, key: str, since: float) -> str | None:
        return await self._surface.find(self._to, key, since, self._sent.message_ids)

    async def _remove(self, index: int) -> None:
        slot = self._sent.slots[index]
        if await self._arrived(slot) and slot.message_id:
            await self._delete(slot.message_id)
        del self._sent.slots[index]
        await self._save()

    async def _remove_from(self, index: int) -> None:
        while len(self._sent.slots) > index:
            await self._remove(-1)

    async def _take_back(self) -> None:
        await self._remove_duplicates()
        await self._remove_from(0)

    async def _remove_duplicates(self) -> None:
        for slot in self._sent.slots:
            if slot.posted_again and (duplicate := await self._find(self._key(slot), slot.since)):
                await self._delete(duplicate)
            slot.posted_again = False

    async def _delete(self, message_id: str) -> None:
        try:
            async with self._sending():
                await self._surface.delete(self._to, message_id)
        except SurfaceError as error:
            if error.fault == "retry":
                raise
            log.warning("could not remove a spare page: %s", error)

    async def _upload(self, file: File) -> None:
        earlier = self._sent.upload_since
        self._sent.upload_since = earlier or time.time()
        await self._save()
        try:
            async with self._sending():
                await self._surface.upload(self._to, file, self._file_key("file"), earlier)
        except SurfaceError as error:
            if error.fault == "retry":
                raise
            log.warning("could not send the file: %s", error)
            await self._report_unsent_file(file, earlier)
        self._sent.uploaded += 1
        self._sent.upload_since = None
        await self._save()

    async def _report_unsent_file(self, file: File, earlier: float | None) -> None:
        key = self._file_key("nofile")
        if earlier is None or not await self._find(key, earlier):
            style = self._surface.style
            notice = Page(style.prepare(unsent_file_notice(file, style.file_bytes)), final=True)
            async with self._sending():
                await self._surface.post(self._to, notice, key)

    def _key(self, slot: _Slot) -> str:
        return f"{self._ref}-{slot.number}"

    def _file_key(self, kind: str) -> str:
        return f"{self._ref}-{kind}{self._sent.uploaded or ''}"

    async def _save(self) -> None:
        await self._save_as(self._sent.model_dump_json())
