"""Slack's lines of `threadhand doctor`."""

import contextlib

from adapters.slack.api import Api, SlackError
from adapters.slack.settings import SlackSettings
from adapters.slack.setup import AGENT_SCOPE, EVENTS_PATH, OPTIONAL_SCOPES, SCOPES
from bot.common.errors import SettingsError
from bot.platform import Finding

_GUESTS_BARRED = (
    " The app is an agent, so Slack bars guests from it. To let them ask, replace its App Manifest with the "
    "one from `threadhand setup slack`, and reinstall it."
)


async def check(settings: SlackSettings) -> list[Finding]:
    async with contextlib.aclosing(Api(settings)) as api:
        return [*await _check_bot_token(api), await _check_events(api, settings)]


async def _check_bot_token(api: Api) -> list[Finding]:
    subject = "Slack bot token"
    try:
        identity, scopes = await api.identify()
    except (SettingsError, SlackError) as error:
        return [_fault(subject, error)]
    who = f"@{identity['user']} in {identity['team']} ({identity['team_id']})"
    missing = [
        Finding(
            "fault" if scope in SCOPES else "warning",
            "Slack scopes",
            f"Without {scope}, the bot cannot {purpose}.",
            f"Add {scope} under OAuth & Permissions, and reinstall the app.",
        )
        for scope, purpose in (SCOPES | OPTIONAL_SCOPES).items()
        if scope not in scopes
    ]
    granted = "All are granted." + (_GUESTS_BARRED if AGENT_SCOPE in scopes else "")
    return [Finding("ok", subject, who), *(missing or [Finding("ok", "Slack scopes", granted)])]


async def _check_events(api: Api, settings: SlackSettings) -> Finding:
    if settings.slack_app_token is None:
        detail = f"Over HTTP, at {EVENTS_PATH}. Only a request from Slack can prove the signing secret."
        return Finding("ok", "Slack events", detail)
    subject = "Slack app token"
    try:
        await api.socket_url(settings.slack_app_token.get_secret_value())
    except (SettingsError, SlackError) as error:
        return _fault(subject, error)
    return Finding("ok", subject, "It can open Socket Mode.")


def _fault(subject: str, error: SettingsError | SlackError) -> Finding:
    if isinstance(error, SlackError):
        mend = "Check the network, HTTPS_PROXY and THREADHAND_SLACK_API_URL, and try again."
        return Finding("fault", subject, f"Slack did not answer ({error.code}).", mend)
    detail, _, mend = str(error).partition(". ")
    return Finding("fault", subject, f"{detail}.", mend)
