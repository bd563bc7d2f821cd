"""Slash commands, autocomplete and buttons. Every replica gets each one, and one of them answers."""

import asyncio
import contextlib
import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

import discord

from adapters.discord import translate
from adapters.discord.api import Api, ApiError, Code, Json
from adapters.discord.commands import ATTACHMENT, GROUP, SUBCOMMAND
from adapters.discord.render import EPHEMERAL, button_command, measure, message_body, reply_pages
from adapters.discord.retry import persistently
from adapters.discord.servers import Servers, manages_server
from bot.commands.table import CommandCall
from bot.common.errors import StoreUnavailable
from bot.messages import Conversation, File, FileRef

if TYPE_CHECKING:
    from bot.core import Core

log = logging.getLogger(__name__)

_DEFER_REPLY, _DEFER_UPDATE, _CHOICES = 5, 6, 8
# Discord allows 3 s for the first response.
_CLAIM_SECONDS = 1
_SUGGEST_SECONDS = 1.5
_TRIES = 4
_WEBHOOK = "/webhooks/{webhook_id}/{webhook_token}"


class Interactions:
    def __init__(self, api: Api, servers: Servers, core: "Core") -> None:
        self._api = api
        self._servers = servers
        self._core = core

    async def answer(self, interaction: discord.Interaction) -> None:
        if not await self._claim(interaction):
            return
        try:
            if interaction.type is discord.InteractionType.autocomplete:
                await self._suggest(interaction)
            else:
                await self._run(interaction)
        except ApiError as error:
            if error.code != Code.ALREADY_ACKNOWLEDGED:
                log.warning("Interaction %s could not be answered: %s", interaction.id, error)

    async def _claim(self, interaction: discord.Interaction) -> bool:
        try:
            async with asyncio.timeout(_CLAIM_SECONDS):
                return await self._core.first_delivery(str(interaction.id))
        except (StoreUnavailable, TimeoutError):
            return True  # Discord takes only one first response, which then decides between the replicas

    async def _suggest(self, interaction: discord.Interaction) -> None:
        _, options = _chosen(cast(Json, interaction.data))
        focused = next(option["name"] for option in options if option.get("focused"))
        values: list[str] = []
        with contextlib.suppress(StoreUnavailable, TimeoutError):
            async with asyncio.timeout(_SUGGEST_SECONDS):
                values = await self._core.suggest(await self._call(interaction), focused)
        choices = [{"name": value, "value": value} for value in values if 0 < measure(value.strip()) <= 100]
        await self._respond(interaction, {"type": _CHOICES, "data": {"choices": choices[:25]}})

    async def _run(self, interaction: discord.Interaction) -> None:
        # Whether a reply takes the place of the one pressed is known only later. This deferral allows both.
        on_private_reply = interaction.message is not None and interaction.message.flags.ephemeral
        deferral = {"type": _DEFER_REPLY, "data": {"flags": EPHEMERAL}}
        await self._respond(interaction, {"type": _DEFER_UPDATE} if on_private_reply else deferral)
        reply = await self._core.command(await persistently(lambda: self._call(interaction), _TRIES))
        pages = reply_pages(reply)
        for number, page in enumerate(pages, 1):
            files = reply.files if number == len(pages) else ()
            if number == 1 and (reply.replaces or not on_private_reply):
                await self._send(interaction, "PATCH", "/messages/@original", message_body(page), files)
            else:
                await self._send(interaction, "POST", "", message_body(page, EPHEMERAL), files)

    async def _respond(self, interaction: discord.Interaction, body: Json) -> None:
        # Named as a webhook's, the ids give each interaction a rate limit of its own.
        path = "/interactions/{webhook_id}/{webhook_token}/callback"
        for is_retry in (False, True):
            try:
                await self._api.call(
                    "POST", path, body, webhook_id=str(interaction.id), webhook_token=interaction.token
                )
            except ApiError as error:
                if error.passing and not is_retry:
                    continue
                if not (is_retry and error.code == Code.ALREADY_ACKNOWLEDGED):  # by the first try
                    raise
            return

    async def _send(
        self, interaction: discord.Interaction, method: str, path: str, body: Json, files: Sequence[File]
    ) -> None:
        application, token = str(interaction.application_id), interaction.token
        await persistently(
            lambda: self._api.call(
                method, _WEBHOOK + path, body, files=files, webhook_id=application, webhook_token=token
            ),
            _TRIES,
        )

    async def _call(self, interaction: discord.Interaction) -> CommandCall:
        data = cast(Json, interaction.data)
        name, options = _chosen(data)
        files = data.get("resolved", {}).get("attachments", {}).values()
        return CommandCall(
            id=str(interaction.id),
            conversation=await self._conversation(interaction),
            author=translate.person(interaction.user),
            text=button_command(data.get("custom_id", "")),
            name=name,
            arguments={option["name"]: option["value"] for option in options if option["type"] != ATTACHMENT},
            files=tuple(FileRef(id=f["id"], name=f["filename"], size=f["size"], url=f["url"]) for f in files),
            platform_admin=interaction.guild_id is not None and manages_server(interaction.permissions),
        )

    async def _conversation(self, interaction: discord.Interaction) -> Conversation:
        assert interaction.channel_id
        if interaction.guild_id is None:
            workspace = await self._servers.home_of(str(interaction.user.id))
            return translate.in_dm(workspace, interaction.channel_id)
        # Where no thread could be opened, a button sits on a reply to the message that names the thread.
        reference = interaction.message.reference if interaction.message else None
        starter_id = reference.message_id if reference else None
        return translate.in_server(interaction.guild_id, translate.described(interaction.channel), starter_id)


def _chosen(data: Json) -> tuple[str, list[Json]]:
    """The command's name, and the options given to it."""
    words, options = [], data.get("options", [])
    while options and options[0]["type"] in (SUBCOMMAND, GROUP):
        words.append(options[0]["name"])
        options = options[0].get("options", [])
    return " ".join(words), options
