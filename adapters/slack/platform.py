"""Slack, as the command line sees it."""

from adapters.slack.settings import SlackSettings, conflicts
from bot.platform import Platform

PLATFORM = Platform(
    token_variable="SLACK_BOT_TOKEN",
    settings=SlackSettings,
    conflicts=conflicts,
    adapter="adapters.slack.adapter:SlackAdapter",
    check="adapters.slack.doctor:check",
    setup="adapters.slack.setup:print_setup",
)
