"""The Discord lines of `threadhand doctor`. They use REST alone, and so none of the day's logins."""

import discord

from adapters.discord.api import Api, ApiError, Json
from adapters.discord.gateway import LOGINS_IN_RESERVE
from adapters.discord.setup import PERMISSIONS, SWITCH_ON_INTENT, invite_link
from bot.common.errors import SettingsError
from bot.config import Settings
from bot.platform import Finding


async def check(settings: Settings) -> list[Finding]:
    api = Api(settings)
    try:
        await api.log_in()
        application = api.client.application
        assert application
        return [
            Finding("ok", "Discord token", f"logged in as {api.client.user}"),
            *_check_application(application),
            *_check_servers(await api.get("/users/@me/guilds"), settings, invite_link(str(application.id))),
            *_check_logins((await api.get("/gateway/bot"))["session_start_limit"]["remaining"]),
        ]
    except SettingsError as error:
        detail, _, mend = str(error).partition(". ")
        return [Finding("fault", "Discord", detail, mend)]
    except ApiError as error:
        return [Finding("fault", "Discord", str(error), "Check the network and THREADHAND_DISCORD_API_URL.")]
    finally:
        await api.close()


def _check_application(application: discord.AppInfo) -> list[Finding]:
    flags = application.flags
    if flags.gateway_message_content or flags.gateway_message_content_limited:
        findings = [Finding("ok", "Discord intent", "Message Content is on")]
    else:
        findings = [Finding("fault", "Discord intent", "Message Content is off", SWITCH_ON_INTENT)]
    if application.interactions_endpoint_url:
        mend = "Clear Interactions Endpoint URL on the application's General Information page."
        findings.append(Finding("fault", "Discord commands", "commands and buttons go elsewhere", mend))
    return findings


def _check_servers(servers: list[Json], settings: Settings, invitation: str) -> list[Finding]:
    if not servers:
        return [Finding("fault", "Discord servers", "the bot is in no server", f"Invite it: {invitation}")]
    allowed = settings.allowed_workspaces
    served = [server for server in servers if not allowed or server["id"] in allowed]
    if not served:
        mend = f"Add a server's id to THREADHAND_ALLOWED_WORKSPACES, such as {servers[0]['id']}."
        return [Finding("fault", "Discord servers", "none of the bot's servers is allowed", mend)]
    mend = f"Grant them to the bot's role, or invite it again: {invitation}"
    faults = [
        Finding("fault", "Discord permissions", f"{server['name']!r} lacks {', '.join(missing)}", mend)
        for server in served
        if (missing := _missing_permissions(int(server["permissions"])))
    ]
    return faults or [Finding("ok", "Discord servers", f"{len(served)}, with every permission needed")]


def _missing_permissions(granted: int) -> list[str]:
    if discord.Permissions(granted).administrator:
        return []
    return [name for name, bit in PERMISSIONS.items() if not granted & bit]


def _check_logins(left: int) -> list[Finding]:
    if left > LOGINS_IN_RESERVE:
        return []
    mend = "Find what keeps restarting with this token. The bot waits until Discord renews them."
    return [Finding("fault", "Discord logins", f"only {left} are left today", mend)]
