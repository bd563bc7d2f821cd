"""Answers to commands, which only the caller sees."""

import contextlib
import itertools
import logging
import time
from dataclasses import dataclass
from functools import partial

from adapters.slack import blocks
from adapters.slack.api import NETWORK_ERRORS, Api, SlackError
from bot.common.retry import Retry
from bot.messages import Address, Conversation, File
from bot.platform import DELIVERY, CommandReply, Page, Surface, is_passing
from bot.reply.split import split_markdown

logger = logging.getLogger(__name__)

_ONCE = Retry(tries=1)
_UPLOADS = Retry(first=0.2, longest=5, seconds=30)  # after that, the words go without their file


@dataclass(frozen=True)
class Caller:
    user: str
    where: Conversation
    response_url: str = ""  # reaches them also in a channel that the bot is not in
    pressed_private_reply: bool = False
    starts_thread: bool = False


async def answer(api: Api, surface: Surface, caller: Caller, reply: CommandReply) -> None:
    """Never raises: a second try at the whole would repeat parts, so each is retried by itself."""
    text = reply.text
    for file in reply.files:
        try:
            await _upload(surface, Address(conversation=caller.where), file)
        except SlackError as error:
            advice = "" if is_passing(error) else " Am I a member of this channel?"
            text += f"\n\nI could not attach the file ({error.code}).{advice}"
    pieces = split_markdown(blocks.defuse(text), blocks.PAGE_BYTES, blocks.measure)
    retry = _ONCE if reply.interim else DELIVERY  # late progress is of no use
    for number, piece in enumerate(pieces, start=1):
        page = Page(piece, buttons=reply.buttons if number == len(pieces) else ())
        if number == 1 and reply.replaces and caller.pressed_private_reply:
            with contextlib.suppress(SlackError):
                await _respond(api, caller, page, replace=True)
                continue
        try:
            await retry.call(partial(_send, api, caller, page), is_passing)
        except SlackError as error:
            logger.warning("Could not send a private reply on Slack: %s", error)
            return


async def _upload(surface: Surface, to: Address, file: File) -> None:
    began, tries = time.time(), itertools.count()
    await _UPLOADS.call(lambda: surface.upload(to, file, "", began if next(tries) else None), is_passing)


async def _send(api: Api, caller: Caller, page: Page) -> None:
    where = caller.where
    # Slack shows a private message in a thread only once that thread has replies.
    thread_ts = where.thread if where.thread and not caller.starts_thread else None
    try:
        await blocks.send_page(
            api,
            "chat.postEphemeral",
            page,
            where.thread,
            channel=where.channel,
            user=caller.user,
            thread_ts=thread_ts,
        )
    except SlackError:
        if not caller.response_url:
            raise
        await _respond(api, caller, page, replace=False)


async def _respond(api: Api, caller: Caller, page: Page, *, replace: bool) -> None:
    options = {"response_type": "ephemeral", "replace_original": replace, "unfurl_links": False}
    for basic in (False, True):  # webhooks have been seen to refuse the markdown block
        body = options | blocks.content(page, caller.where.thread, basic=basic)
        try:
            async with api.session.post(caller.response_url, json=body, proxy=api.client.proxy) as response:
                if response.ok:
                    return
        except NETWORK_ERRORS as error:
            raise SlackError("retry", "response_url", type(error).__name__) from None
    passing = response.status >= 500 or response.status == 429
    raise SlackError("retry" if passing else "closed", "response_url", f"HTTP {response.status}")
