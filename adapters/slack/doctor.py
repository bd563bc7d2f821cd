"""Slack's lines of `threadhand doctor`."""

import contextlib

from adapters.slack.api import Api, SlackError
from adapters.slack.settings import SlackSettings
from adapters.slack.setup import EVENTS_PATH, SCOPES, bot_token
from bot.common.errors import SettingsError
from bot.platform import Finding

_COSMETIC_SCOPES = {"assistant:write"}


async def check(settings: SlackSettings) -> list[Finding]:
    try:
        token = bot_token(settings)
    except SettingsError as error:
        return [_refused("Slack", error)]
    async with contextlib.aclosing(Api(settings.slack_api_url, token)) as api:
        return [*await _check_bot_token(api), await _check_way_in(api, settings)]


async def _check_bot_token(api: Api) -> list[Finding]:
    subject = "Slack bot token"
    try:
        identity, scopes = await api.identify()
    except SettingsError as error:
        return [_refused(subject, error)]
    except SlackError as error:
        return [_unreachable(subject, error)]
    who = f"@{identity['user']} in {identity['team']} ({identity['team_id']})"
    missing = [
        Finding(
            "warning" if scope in _COSMETIC_SCOPES else "fault",
            "Slack scopes",
            f"Without {scope}, the bot cannot {purpose}.",
            f"Add {scope} under OAuth & Permissions, and reinstall the app.",
        )
        for scope, purpose in SCOPES.items()
        if scope not in scopes
    ]
    return [Finding("ok", subject, who), *(missing or [Finding("ok", "Slack scopes", "All are granted.")])]


async def _check_way_in(api: Api, settings: SlackSettings) -> Finding:
    if settings.slack_app_token is None:
        detail = f"Over HTTP, at {EVENTS_PATH}. Only a request from Slack can prove the signing secret."
        return Finding("ok", "Slack events", detail)
    subject = "Slack app token"
    try:
        await api.socket_url(settings.slack_app_token.get_secret_value())
    except SettingsError as error:
        return _refused(subject, error)
    except SlackError as error:
        return _unreachable(subject, error)
    return Finding("ok", subject, "It can open Socket Mode.")


def _refused(subject: str, error: SettingsError) -> Finding:
    detail, _, mend = str(error).partition(". ")
    return Finding("fault", subject, f"{detail}.", mend)


def _unreachable(subject: str, error: SlackError) -> Finding:
    mend = "Check the network, HTTPS_PROXY and THREADHAND_SLACK_API_URL, and try again."
    return Finding("fault", subject, f"Slack did not answer ({error.code}).", mend)
