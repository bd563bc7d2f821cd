"""Slash commands, autocomplete and buttons. Every replica gets each one, and one of them answers."""

import asyncio
import contextlib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import discord
from discord import app_commands

from adapters.discord import commands, internals, render, translate
from adapters.discord.client import LONG_CALL_SECONDS, ApiError, Client, Code
from adapters.discord.content import file_ref, with_channel_names
from adapters.discord.servers import Servers, manages_server
from bot.commands.table import CommandCall
from bot.common.errors import StoreUnavailable
from bot.common.tasks import BackgroundTasks
from bot.core import Core
from bot.messages import Conversation, File
from bot.platform import DELIVERY, Page, SurfaceError, is_passing

log = logging.getLogger(__name__)

# Discord allows 3 s for the first response.
_CLAIM_SECONDS = 1
_SUGGEST_SECONDS = 1.5
_CALLS = replace(DELIVERY, seconds=15 * 60)  # as long as an interaction lasts


class Interactions(app_commands.CommandTree[Client]):
    def __init__(self, client: Client, servers: Servers, core: Core, tasks: BackgroundTasks) -> None:
        super().__init__(client)
        self._servers = servers
        self._core = core
        self._tasks = tasks
        self.add_command(commands.root_group(core.commands, self._start, self._suggest))
        client.event(self.on_interaction)

    async def interaction_check(self, interaction: discord.Interaction, /) -> bool:
        """Whether this replica is the one to answer."""
        try:
            async with asyncio.timeout(_CLAIM_SECONDS):
                return await self._core.first_delivery(str(interaction.id))
        except (StoreUnavailable, TimeoutError):
            return True  # Discord takes only one first response, which then decides between the replicas

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        if interaction.type is discord.InteractionType.component and await self.interaction_check(
            interaction
        ):
            await self._start(interaction)

    async def _start(self, interaction: discord.Interaction) -> None:
        self._tasks.start(self._run(interaction))

    async def _suggest(
        self, interaction: discord.Interaction, argument: str
    ) -> list[app_commands.Choice[str]]:
        values: list[str] = []
        with contextlib.suppress(StoreUnavailable, SurfaceError, TimeoutError):
            async with asyncio.timeout(_SUGGEST_SECONDS):
                values = await self._core.suggest(await self._command_call(interaction), argument)
        return [app_commands.Choice(name=v, value=v) for v in values if 0 < render.measure(v.strip()) <= 100][
            :25
        ]

    async def _run(self, interaction: discord.Interaction) -> None:
        on_private_reply = interaction.message is not None and interaction.message.flags.ephemeral
        try:
            # Whether a reply replaces the one pressed is known only later. Not "thinking" allows both.
            if not await self._defer(interaction, thinking=not on_private_reply):
                return
            reply = await self._core.command(
                await _CALLS.call(partial(self._command_call, interaction), is_passing)
            )
            for number, (page, files) in enumerate(render.reply_messages(reply), 1):
                edit = number == 1 and (reply.replaces or not on_private_reply)
                await _CALLS.call(partial(self._send, interaction, page, files, edit=edit), is_passing)
        except SurfaceError as error:
            log.warning("Interaction %s could not be answered: %s", interaction.id, error)

    async def _defer(
        self, interaction: discord.Interaction, *, thinking: bool, is_retry: bool = False
    ) -> bool:
        """False if another replica has responded first."""
        try:
            await self.client.call(interaction.response.defer(ephemeral=True, thinking=thinking))
        except ApiError as error:
            if error.code == Code.ALREADY_ACKNOWLEDGED:
                return is_retry  # then it was this replica's own first try
            if is_retry or not is_passing(error):
                raise
            return await self._defer(interaction, thinking=thinking, is_retry=True)
        return True

    async def _send(
        self, interaction: discord.Interaction, page: Page, files: Sequence[File], *, edit: bool
    ) -> None:
        text, view = render.content(page), render.view(page.buttons)
        uploads = render.uploads(files) or discord.utils.MISSING
        request = (
            internals.edit_response(interaction, content=text, view=view, files=uploads)
            if edit
            else interaction.followup.send(
                text, view=view, files=uploads, ephemeral=True, suppress_embeds=True
            )
        )
        await self.client.call(request, LONG_CALL_SECONDS)

    async def _command_call(self, interaction: discord.Interaction) -> CommandCall:
        self._servers.note(interaction.user)
        command, options = interaction.command, dict(iter(interaction.namespace))
        data: Mapping[str, object] = interaction.data or {}
        name = command.qualified_name.partition(" ")[2] if command else ""
        if name != "run":  # a tool may need the id
            options |= {
                key: with_channel_names(value, interaction.guild)
                for key, value in options.items()
                if isinstance(value, str)
            }
        return CommandCall(
            id=str(interaction.id),
            conversation=await self._conversation(interaction),
            author=translate.person(interaction.user),
            text=render.button_command(str(data.get("custom_id", ""))),
            name=name,
            arguments={key: value for key, value in options.items() if isinstance(value, str | bool)},
            files=tuple(file_ref(v) for v in options.values() if isinstance(v, discord.Attachment)),
            platform_admin=interaction.guild_id is not None and manages_server(interaction.permissions),
            show_progress=lambda text: self._send(interaction, Page(text), (), edit=True),
        )

    async def _conversation(self, interaction: discord.Interaction) -> Conversation:
        assert interaction.channel
        if interaction.guild_id is None:
            return translate.in_dm(await self._servers.home_of(interaction.user.id), interaction.channel.id)
        # Where no thread could be opened, a button sits on a reply to the message that names the thread.
        reference = interaction.message.reference if interaction.message else None
        return translate.in_server(
            interaction.guild_id, interaction.channel, reference.message_id if reference else None
        )
