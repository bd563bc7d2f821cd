"""The Bolt app: events, the slash command and buttons, handed to the core."""

import asyncio
import logging
import re
import secrets
from weakref import WeakValueDictionary

from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult

from adapters.slack import blocks, private
from adapters.slack.api import Api, Json, sdk_logger
from adapters.slack.content import decode
from adapters.slack.incoming import conversation, edited_message, is_from_person, read_message, team_of_sender
from adapters.slack.people import People
from adapters.slack.status import Status
from adapters.slack.visibility import Visibility
from bot.commands.table import CommandCall
from bot.common.errors import StoreUnavailable
from bot.common.tasks import BackgroundTasks
from bot.core import Core
from bot.messages import Conversation, Person
from bot.platform import CommandReply, Surface, SurfaceError

logger = logging.getLogger(__name__)

_ANY = re.compile("")
_STORE_DOWN = CommandReply("I can't reach my storage, so I did nothing. Please try again shortly.", ok=False)


class Listeners:
    def __init__(
        self,
        core: Core,
        api: Api,
        surface: Surface,
        status: Status,
        people: People,
        identity: Json,
        tasks: BackgroundTasks,
    ) -> None:
        self._core = core
        self._api = api
        self._surface = surface
        self._status = status
        self._people = people
        self._identity = identity
        self._entering: WeakValueDictionary[Conversation, asyncio.Lock] = WeakValueDictionary()
        self._tasks = tasks
        self._visibility = Visibility(core)

    def bolt_app(self, signing_secret: str | None) -> AsyncApp:
        """An event is acknowledged when its listener returns, and not if the listener raises."""
        # Given the result, Bolt need not call auth.test while the first event waits.
        known = AuthorizeResult(
            enterprise_id=None,
            team_id=self._identity["team_id"],
            bot_user_id=self._identity["user_id"],
            bot_id=self._identity["bot_id"],
            bot_token=self._api.client.token,
        )

        async def authorize() -> AuthorizeResult:
            return known

        app = AsyncApp(
            name=sdk_logger.name,
            logger=sdk_logger,
            client=self._api.client,
            authorize=authorize,
            process_before_response=True,
            signing_secret=signing_secret,
            request_verification_enabled=signing_secret is not None,
            attaching_function_token_enabled=False,
            attaching_conversation_kwargs_enabled=False,
        )
        app.event(_ANY)(self._on_event)
        app.command(_ANY)(self._on_command)  # any name: a workspace may have renamed it
        app.block_action(_ANY)(self._on_button)
        app.error(_on_error)
        return app

    def _workspace(self, body: Json, named: str | None) -> str:
        """On Enterprise Grid, a payload may name any of the workspaces that share its channel."""
        is_grid = self._identity.get("enterprise_id") or body.get("enterprise_id") or body.get("enterprise")
        if named and (not is_grid or self._identity.get("is_enterprise_install")):
            return named
        return str(self._identity["team_id"])

    async def _on_event(self, body: Json) -> None:
        event = body["event"]
        # In a shared channel, team_id can be the sender's workspace rather than ours.
        installed = (body.get("authorizations") or [{}])[0]
        workspace = self._workspace(
            body, installed.get("team_id") or body.get("context_team_id") or body.get("team_id")
        )
        if event["type"] in ("message", "app_mention"):
            was_for_bot = await self._on_message(event, workspace, body.get("is_ext_shared_channel"))
            await self._visibility.note(event, workspace, was_for_bot=was_for_bot)
        elif event["type"] == "agent_session_stopped":
            await self._on_native_stop(event, workspace)

    async def _on_message(self, event: Json, workspace: str, shared: bool | None) -> bool:
        """Returns whether it may have been meant for the bot."""
        edited = edited_message(event)
        if (message := read_message(edited or event, workspace, self._identity["user_id"])) is None:
            if not edited and event.get("thread_ts") and is_from_person(event):
                where = conversation(workspace, event["channel"], event["thread_ts"])
                await self._core.hear(where, Person(id=event["user"]))
            return False
        incoming, addressed = message
        self._people.note_team(incoming.author.id, team_of_sender(edited or event, workspace, shared))
        # Each event runs in its own task, and calls on different Redis connections can overtake each other.
        async with self._entering.setdefault(incoming.conversation, asyncio.Lock()):
            if edited:
                await self._core.receive_edit(incoming, addressed=addressed, sent_at=float(incoming.id))
            else:
                await self._core.receive(incoming, addressed=addressed)
        return True

    async def _on_native_stop(self, event: Json, workspace: str) -> None:
        where = conversation(workspace, event["channel"], event["thread_ts"])
        call_id = f"slack:stop:{where.channel}:{event['event_ts']}"
        if await self._core.first_delivery(call_id):
            self._tasks.start(self._stop(CommandCall(call_id, where, Person(id=event["user"]), text="stop")))

    async def _stop(self, call: CommandCall) -> None:
        reply, _ = await asyncio.gather(self._core.command(call), self._status.show(call.conversation, False))
        if not reply.ok:
            caller = private.Caller(call.author.id, call.conversation)
            await private.answer(self._api, self._surface, caller, reply)

    async def _on_command(self, ack: AsyncAck, body: Json) -> None:
        where = conversation(self._workspace(body, body.get("team_id")), body["channel_id"])
        # Slack offers an app's command only to its own workspace, even in a shared channel.
        self._people.note_team(body["user_id"], where.workspace)
        caller = private.Caller(body["user_id"], where, body["response_url"])
        text = decode(body.get("text", ""), command=True).strip() or "help"
        self._tasks.start(self._run(body["trigger_id"], caller, text))
        await ack()

    async def _on_button(self, ack: AsyncAck, body: Json) -> None:
        action, user = body["actions"][0], body["user"]
        self._people.note_team(user["id"], user.get("team_id"))
        workspace = self._workspace(body, (body.get("team") or {}).get("id"))
        channel = body["container"].get("channel_id") or body["channel"]["id"]
        where = conversation(workspace, channel, blocks.thread_of_button(body))
        is_private = bool(body["container"].get("is_ephemeral"))
        caller = private.Caller(user["id"], where, body["response_url"], pressed_private_reply=is_private)
        press_id = body.get("trigger_id") or action.get("action_ts") or secrets.token_hex(8)
        self._tasks.start(self._run(press_id, caller, action["value"]))
        await ack()

    async def _run(self, trigger_id: str, caller: private.Caller, text: str) -> None:
        call = CommandCall(f"slack:{trigger_id}", caller.where, Person(id=caller.user), text=text)
        try:
            if not await self._core.first_delivery(call.id):
                return
            reply = await self._core.command(call)
        except StoreUnavailable:
            reply = _STORE_DOWN
        await private.answer(self._api, self._surface, caller, reply)


async def _on_error(error: Exception) -> None:
    if isinstance(error, StoreUnavailable):
        logger.warning("Redis is unavailable, so a Slack event is left for Slack to send again")
    elif isinstance(error, SurfaceError):
        logger.warning("A Slack event is left for Slack to send again: %s", error)
    else:
        logger.error("Could not take a Slack event", exc_info=error)
