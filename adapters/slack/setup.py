"""The Slack app that Threadhand needs, and how to make it."""

import json
import sys
from typing import Any
from urllib.parse import quote

from adapters.slack.settings import SlackSettings

EVENTS_PATH = "/slack/events"
# Each scope, and what it lets the bot do.
SCOPES = {
    "app_mentions:read": "hear mentions",
    "channels:history": "follow threads in public channels",
    "chat:write": "reply",
    "commands": "offer /threadhand",
    "files:read": "read attachments",
    "files:write": "send long tables and traces as files",
    "groups:history": "follow threads in private channels",
    "im:history": "hear DMs",
    "mpim:history": "follow threads in group DMs",
    "users:read": "know names, and who is an admin",
}
GROUPS_SCOPE = "usergroups:read"
LINK_SCOPES = {
    "channels:read": "check who may read a link to or from another public channel",
    "groups:read": "check who may read a link to or from another private channel",
    "mpim:read": "check who may read a link that is pasted in a group DM",
}
OPTIONAL_SCOPES = {GROUPS_SCOPE: "let in a user group that `access allow` names", **LINK_SCOPES}
# An app has this scope once it is declared an agent. The manifest declares none, as that shuts guests out.
AGENT_SCOPE = "assistant:write"
_EVENTS = (
    "app_mention",
    "message.channels",
    "message.groups",
    "message.im",
    "message.mpim",
)
_DESCRIPTION = "Answers in the thread, with tools and sources."
_REQUEST_URL = f"https://your-host.example.com{EVENTS_PATH}"


def manifest(settings: SlackSettings) -> dict[str, Any]:
    http = settings.slack_uses_http
    request_url = {"request_url": _REQUEST_URL} if http else {}
    slash_command = {
        "command": "/threadhand",
        "description": "Tools, settings and memory",
        "usage_hint": "help",
        "should_escape": True,  # so that a mentioned person arrives with their id
        **({"url": _REQUEST_URL} if http else {}),
    }
    return {
        "display_information": {"name": "Threadhand", "description": _DESCRIPTION},
        "features": {
            "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
            "bot_user": {"display_name": "Threadhand"},
            "slash_commands": [slash_command],
        },
        "oauth_config": {"scopes": {"bot": [*SCOPES, *OPTIONAL_SCOPES]}},
        "settings": {
            "event_subscriptions": {**request_url, "bot_events": list(_EVENTS)},
            "interactivity": {**request_url, "is_enabled": True},
            "socket_mode_enabled": not http,
            "token_rotation_enabled": False,
        },
    }


def setup_text(settings: SlackSettings) -> str:
    encoded = quote(json.dumps(manifest(settings), separators=(",", ":")), safe="")
    if settings.slack_uses_http:
        connect = [
            "Under Basic Information, copy the Signing Secret to SLACK_SIGNING_SECRET in .env.",
            f"Start `threadhand run` behind HTTPS. Under App Manifest, replace {_REQUEST_URL} "
            "with its address in all three places, and verify it.",
        ]
    else:
        connect = [
            "Under Basic Information > App-Level Tokens, make a token with the scope connections:write, "
            "and copy it (xapp-...) to SLACK_APP_TOKEN in .env.",
            "Check with `threadhand doctor`, and start `threadhand run`.",
        ]
    steps = [
        f"Create the app:\n   https://api.slack.com/apps?new_app=1&manifest_json={encoded}",
        "Under Install App, install it, and copy the Bot User OAuth Token (xoxb-...) "
        "to SLACK_BOT_TOKEN in .env.",
        *connect,
        "In a channel, type `/invite @Threadhand`, and mention it.",
    ]
    return "\n".join(f"{number}. {step}" for number, step in enumerate(steps, start=1))


async def print_setup(settings: SlackSettings) -> None:
    # The manifest alone goes to standard output, so that it can be saved or piped.
    print(json.dumps(manifest(settings), indent=2), flush=True)
    print(f"\n{setup_text(settings)}", file=sys.stderr)
