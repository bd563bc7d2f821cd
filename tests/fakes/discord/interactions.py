"""Slash commands, autocomplete and buttons."""

import time
import uuid
from dataclasses import dataclass, field

from tests.fakes.discord import rules
from tests.fakes.discord.rules import Refusal, Violation
from tests.fakes.discord.world import BOT_ID, EPHEMERAL, MANAGE_SERVER, USER_IDS, Channel, user
from tests.fakes.platform import BotMessage

COMMAND, BUTTON, AUTOCOMPLETE = 2, 3, 4
_REPLY, _DEFER_REPLY, _DEFER_UPDATE, _UPDATE, _CHOICES = 4, 5, 6, 7, 8
_CALLBACKS = {
    COMMAND: (_REPLY, _DEFER_REPLY),
    BUTTON: (_REPLY, _DEFER_REPLY, _DEFER_UPDATE, _UPDATE),
    AUTOCOMPLETE: (_CHOICES,),
}
_STRING, _BOOLEAN, _ATTACHMENT = 3, 5, 11
_FIRST_RESPONSE_SECONDS = 3


@dataclass
class Interaction:
    id: str
    type: int
    channel: Channel
    user_id: str
    original: dict | None  # the message whose button was pressed, until a reply takes its place
    began: float = field(default_factory=time.monotonic)
    acknowledged: bool = False
    pages: list[BotMessage] = field(default_factory=list)
    choices: list[str] | None = None


class Interactions:
    def __init__(self, world, http):
        self.world = world
        self.commands = []
        self.registrations = 0
        self.messages = {}  # the replies to interactions, which no channel's history holds
        self._by_token = {}

        commands = "/applications/{application_id}/commands"
        webhook = "/webhooks/{webhook_id}/{webhook_token}"
        http.route("GET", commands, "commands", self.list_commands)
        http.route("PUT", commands, "commands", self.register)
        http.route(
            "POST",
            "/interactions/{interaction_id}/{interaction_token}/callback",
            "interaction",
            self.callback,
        )
        http.route("POST", webhook, "interaction", self.follow_up)
        http.route("PATCH", webhook + "/messages/@original", "interaction", self.edit_original)

    def list_commands(self, call):
        return self.commands

    def register(self, call):
        for command in call.body:
            rules.check_command(command)
        self.registrations += 1
        added = {"application_id": BOT_ID, "default_member_permissions": None, "nsfw": False}
        self.commands = [
            _as_stored(command) | added | {"id": self.world.new_id(), "version": self.world.new_id()}
            for command in call.body
        ]
        return self.commands

    def command_data(self, channel, name, arguments, files, focused=None):
        """What Discord's client sends for a command. It offers only what the bot has registered."""
        assert self.commands, "the bot has registered no command"
        path = [self.commands[0]]
        for word in name.split():
            offered = {option["name"]: option for option in path[-1].get("options", [])}
            assert word in offered, f"Discord offers no /{path[0]['name']} {name}"
            path.append(offered[word])
        offered = {option["name"]: option for option in path[-1].get("options", [])}
        attachments = self.world.attach(channel, files or {})
        arguments = arguments | ({"file": attachments[0]["id"]} if attachments else {})
        missing = {key for key, option in offered.items() if option.get("required")} - arguments.keys()
        assert focused or not missing, f"{name} needs {missing}"
        options = []
        for key, value in arguments.items():
            assert key in offered, f"{name} has no option {key}, only {list(offered)}"
            option = offered[key]
            assert isinstance(value, {_STRING: str, _BOOLEAN: bool, _ATTACHMENT: str}[option["type"]]), key
            choices = [choice["value"] for choice in option.get("choices", [])]
            assert not choices or value in choices, f"{key} is one of {choices}"
            assert key != focused or option.get("autocomplete"), f"{key} has no autocomplete"
            focus = {"focused": True} if key == focused else {}
            options.append({"name": key, "type": option["type"], "value": value} | focus)
        for step in reversed(path[1:]):
            options = [{"name": step["name"], "type": step["type"], "options": options}]
        resolved = {"resolved": {"attachments": {f["id"]: f for f in attachments}}} if attachments else {}
        return {"id": path[0]["id"], "name": path[0]["name"], "type": 1, "options": options} | resolved

    def begin(self, type, channel, user_id, data, message=None):
        interaction = Interaction(self.world.new_id(), type, channel, user_id, message)
        token = uuid.uuid4().hex
        self._by_token[token] = interaction
        payload = {
            "id": interaction.id,
            "application_id": BOT_ID,
            "type": type,
            "token": token,
            "version": 1,
            "data": data,
            "channel_id": channel.id,
            "channel": channel.payload(),
            "attachment_size_limit": rules.FILE_BYTES,
            "context": 0 if channel.guild else 1,
        }
        if guild := channel.guild:
            permissions = MANAGE_SERVER if user_id in (USER_IDS["ada"], USER_IDS["owner"]) else 0
            member = guild.member(user_id) | {"permissions": str(permissions)}
            payload |= {"guild_id": guild.id, "member": member}
        else:
            payload["user"] = user(user_id)
        self.world.publish("INTERACTION_CREATE", payload | ({"message": message} if message else {}), guild)
        return interaction

    def callback(self, call):
        interaction = self._by_token.get(call.path["interaction_token"])
        if interaction and interaction.acknowledged:
            raise Refusal(400, 40060, "Interaction has already been acknowledged.")
        if not interaction or time.monotonic() - interaction.began > _FIRST_RESPONSE_SECONDS:
            raise Refusal(404, 10062, "Unknown interaction")
        type, data = call.body["type"], call.body.get("data") or {}
        rules.require(type in _CALLBACKS[interaction.type], "type", "Not for this kind of interaction.")
        if type == _CHOICES:
            rules.check_choices(data["choices"])
            interaction.choices = [choice["value"] for choice in data["choices"]]
        if type in (_REPLY, _DEFER_REPLY):
            interaction.original = self._new_reply(interaction, data)
        if type in (_REPLY, _UPDATE):
            self._write(interaction, interaction.original, data, call.files)
        interaction.acknowledged = True
        if call.query.get("with_response") in ("1", "true"):
            return {"interaction": {"id": interaction.id, "type": interaction.type}}
        return None

    def edit_original(self, call):
        interaction = self._acknowledged(call)
        return self._write(interaction, interaction.original, call.body, call.files)

    def follow_up(self, call):
        interaction = self._acknowledged(call)
        return self._write(interaction, self._new_reply(interaction, call.body), call.body, call.files)

    def _acknowledged(self, call):
        interaction = self._by_token.get(call.path["webhook_token"])
        if not interaction or not interaction.acknowledged or call.path["webhook_id"] != BOT_ID:
            raise Violation(404, 10015, "Unknown Webhook")
        return interaction

    def _new_reply(self, interaction, body):
        message = self.world.new_message(interaction.channel, BOT_ID, type=20, flags=body.get("flags", 0))
        self.messages[message["id"]] = message
        return message

    def _write(self, interaction, message, body, files):
        rules.check_message(body, files)
        rules.require(message["flags"] & EPHEMERAL, "flags", "Everyone would see this reply to a command.")
        message["content"] = (body.get("content") or "").strip()
        message["components"] = body.get("components", message["components"])
        if files or "attachments" in body:
            message["attachments"] = self.world.attach(interaction.channel, files)
        is_new = message["id"] not in self.world.seen
        seen = self.world.show(message)
        seen.private = True
        if is_new:
            self.world.told[interaction.user_id].append(seen)
        if not any(page is seen for page in interaction.pages):
            interaction.pages.append(seen)
        return message


def _as_stored(option):
    """Discord leaves false and empty fields out when it hands a command back."""
    stored = {key: value for key, value in option.items() if value}
    if "options" in stored:
        stored["options"] = [_as_stored(child) for child in stored["options"]]
    return stored
