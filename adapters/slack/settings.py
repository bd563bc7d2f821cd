"""Slack's settings."""

from collections.abc import Iterator

from pydantic import Field, SecretStr

from bot.config import Positive, Settings, Url


class SlackSettings(Settings):
    slack_bot_token: SecretStr | None = Field(None, alias="SLACK_BOT_TOKEN")
    slack_app_token: SecretStr | None = Field(None, alias="SLACK_APP_TOKEN")
    slack_signing_secret: SecretStr | None = Field(None, alias="SLACK_SIGNING_SECRET")
    slack_edits_per_minute: Positive = 50
    slack_api_url: Url = "https://slack.com/api/"

    @property
    def slack_uses_http(self) -> bool:
        return self.slack_signing_secret is not None and self.slack_app_token is None


def conflicts(settings: SlackSettings) -> Iterator[str]:
    bot_token, app_token = settings.slack_bot_token, settings.slack_app_token
    if bot_token and not (app_token or settings.slack_signing_secret):
        yield "SLACK_BOT_TOKEN needs SLACK_APP_TOKEN (Socket Mode) or SLACK_SIGNING_SECRET (HTTP) beside it."
    if not bot_token and (app_token or settings.slack_signing_secret):
        yield "SLACK_BOT_TOKEN is missing. Copy it (xoxb-...) from the app's OAuth & Permissions page."
    if bot_token and bot_token.get_secret_value().startswith("xapp-"):
        yield "SLACK_BOT_TOKEN must start with xoxb-. The xapp- token belongs in SLACK_APP_TOKEN."
