"""A strict Slack on loopback: the Web API, Socket Mode, signed HTTP events, response URLs and files."""

from tests.fakes.slack.platform import FakeSlack

__all__ = ["FakeSlack"]
