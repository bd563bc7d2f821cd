"""The Discord lines of `threadhand doctor`. They use REST alone, and so none of the day's logins."""

import discord

from adapters.discord import internals
from adapters.discord.client import ApiError, Client
from adapters.discord.gateway import LOGINS_IN_RESERVE
from adapters.discord.settings import DiscordSettings
from adapters.discord.setup import PERMISSIONS, SWITCH_OFF_PUBLIC, SWITCH_ON_INTENT, invite_link
from bot.common.errors import SettingsError
from bot.platform import Finding


async def check(settings: DiscordSettings) -> list[Finding]:
    client = Client(settings)
    try:
        await client.log_in()
        assert client.application
        servers = await client.call(internals.permissions_by_server(client))
        return [
            Finding("ok", "Discord token", f"logged in as {client.user}"),
            *_check_application(client.application, settings),
            *_check_servers(servers, settings, invite_link(str(client.application.id))),
            *_check_logins((await client.call(internals.login_allowance(client))).remaining),
        ]
    except SettingsError as error:
        detail, _, mend = str(error).partition(". ")
        return [Finding("fault", "Discord", detail, mend)]
    except (ApiError, discord.GatewayNotFound) as error:
        return [Finding("fault", "Discord", str(error), "Check the network and THREADHAND_DISCORD_API_URL.")]
    finally:
        await client.close()


def _check_application(application: discord.AppInfo, settings: DiscordSettings) -> list[Finding]:
    flags = application.flags
    if flags.gateway_message_content or flags.gateway_message_content_limited:
        findings = [Finding("ok", "Discord intent", "Message Content is on")]
    else:
        findings = [Finding("fault", "Discord intent", "Message Content is off", SWITCH_ON_INTENT)]
    if application.interactions_endpoint_url:
        mend = "Clear Interactions Endpoint URL on the application's General Information page."
        findings.append(Finding("fault", "Discord commands", "commands and buttons go elsewhere", mend))
    if application.bot_public and not settings.allowed_workspaces:
        detail = "Public Bot is on, so anyone can add the bot to a server and spend your budget"
        mend = f"{SWITCH_OFF_PUBLIC} Or list your servers in THREADHAND_ALLOWED_WORKSPACES."
        findings.append(Finding("warning", "Discord installs", detail, mend))
    return findings


def _check_servers(
    servers: list[tuple[str, str, discord.Permissions]], settings: DiscordSettings, invitation: str
) -> list[Finding]:
    if not servers:
        return [Finding("fault", "Discord servers", "the bot is in no server", f"Invite it: {invitation}")]
    allowed = settings.allowed_workspaces
    served = [(name, granted) for id, name, granted in servers if not allowed or id in allowed]
    if not served:
        mend = f"Add a server's id to THREADHAND_ALLOWED_WORKSPACES, such as {servers[0][0]}."
        return [Finding("fault", "Discord servers", "none of the bot's servers is allowed", mend)]
    mend = f"Grant them to the bot's role, or invite it again: {invitation}"
    faults = [
        Finding("fault", "Discord permissions", f"{name!r} lacks {', '.join(missing)}", mend)
        for name, granted in served
        if not granted.administrator
        and (missing := [p for p, bit in PERMISSIONS.items() if not granted.value & bit])
    ]
    return faults or [Finding("ok", "Discord servers", f"{len(served)}, with every permission needed")]


def _check_logins(left: int) -> list[Finding]:
    if left > LOGINS_IN_RESERVE:
        return []
    mend = "Find what keeps restarting with this token. The bot waits until Discord renews them."
    return [Finding("fault", "Discord logins", f"only {left} are left today", mend)]
