"""What Slack refuses."""

import json
import math
import re
import time

_CROWD = re.compile(r"<!(?:channel|here|everyone|group|subteam\^)[^>]*>")
_PER_MINUTE = {
    "agents.sessions.setStatus": 50,
    "chat.delete": 50,
    "chat.postEphemeral": 100,
    "chat.postMessage": 300,
    "chat.update": 50,
    "conversations.replies": 50,
    "files.completeUploadExternal": 100,
    "files.getUploadURLExternal": 100,
    "files.info": 100,
    "users.info": 100,
}
_POSTS_IN_A_BURST = 5  # Slack tolerates "short bursts" over one post a second, and gives no figure


class Refusal(Exception):
    """An error reply. With `broken`, the request was one that the bot should never have made."""

    def __init__(self, error, broken="", **fields):
        self.error = error
        self.broken = broken
        self.fields = fields


def require(condition, error, rule):
    if not condition:
        raise Refusal(error, rule)


def check_content(content, *, text_limit=40_000):
    text, blocks = content.get("text") or "", content.get("blocks") or []
    require(text or blocks, "no_text", "an empty message")
    require(text, "no_text", "blocks without fallback text")
    require(len(text) <= text_limit, "msg_too_long", f"text over {text_limit} characters")
    require(len(blocks) <= 50, "invalid_blocks", "over 50 blocks")
    shown = [part for block in blocks for part in _check_block(block)]
    markdown = sum(len(block["text"]) for block in blocks if block["type"] == "markdown")
    require(markdown <= 12_000, "msg_blocks_too_long", "over 12,000 characters of Markdown")
    require(sum(len(part.encode()) for part in shown) <= 13_000, "msg_blocks_too_long", "blocks over 13 kB")
    ids = [block["block_id"] for block in blocks if "block_id" in block]
    require(len(ids) == len(set(ids)), "invalid_blocks", "a repeated block_id")
    require(not any(map(_CROWD.search, (text, *shown))), "restricted_action", "a message that pings a crowd")
    if metadata := content.get("metadata"):
        valid = re.fullmatch(r"\w+", metadata.get("event_type", "")) and "event_payload" in metadata
        require(valid, "invalid_metadata_format", "malformed metadata")


def _check_block(block):
    """Returns the block's texts."""
    kind = block["type"]
    if kind == "markdown":
        require(block["text"].strip(), "invalid_blocks", "an empty markdown block")
        return [block["text"]]
    if kind == "section":
        return [_check_text(block["text"], 3000)]
    if kind == "context":
        require(1 <= len(block["elements"]) <= 10, "invalid_blocks", "a context block needs 1 to 10 elements")
        return [_check_text(element, 3000) for element in block["elements"]]
    require(kind == "actions", "invalid_blocks", f"an unknown block, {kind}")
    buttons = block["elements"]
    require(1 <= len(buttons) <= 25, "invalid_blocks", "an actions block needs 1 to 25 elements")
    require(len({b["action_id"] for b in buttons}) == len(buttons), "invalid_blocks", "a repeated action_id")
    for button in buttons:
        valid = (
            button["text"]["type"] == "plain_text"
            and 1 <= len(button["value"]) <= 2000
            and len(button["action_id"]) <= 255
            and button.get("style", "primary") in ("primary", "danger")
        )
        require(valid, "invalid_blocks", "a malformed button")
    return [_check_text(button["text"], 75) for button in buttons]


def _check_text(text, limit):
    valid = text["type"] in ("mrkdwn", "plain_text") and 1 <= len(text["text"]) <= limit
    require(valid, "invalid_blocks", f"a text object needs 1 to {limit} characters")
    return text["text"]


class Specs:
    """Slack's method reference. A method that its folder lacks is not checked."""

    def __init__(self, folder):
        paths = (folder / "slack-methods").glob("*.json") if folder else ()
        self._arguments = {path.stem: json.loads(path.read_text())["args"] for path in paths}

    def check(self, method, arguments):
        if method not in self._arguments:
            return
        known = self._arguments[method]
        unknown = arguments.keys() - known.keys()
        require(not unknown, "invalid_arguments", f"unknown arguments {sorted(unknown)}")
        missing = [name for name, spec in known.items() if spec["required"] and name not in arguments]
        require(not missing, "invalid_arguments", f"missing arguments {missing}")


class RateLimits:
    """Token buckets for Slack's published rates."""

    def __init__(self):
        self._buckets = {}

    def wait(self, method, channel):
        """0 if the call may go ahead, else the whole seconds for Retry-After."""
        if method not in _PER_MINUTE:
            return 0
        per_minute = _PER_MINUTE[method]
        if (
            method == "chat.postMessage"
            and channel
            and (wait := self._take(channel.id, 1, _POSTS_IN_A_BURST))
        ):
            return wait
        return self._take((method, channel and channel.team), per_minute / 60, per_minute / 5)

    def _take(self, key, per_second, burst):
        now = time.monotonic()
        tokens, then = self._buckets.get(key, (burst, now))
        tokens = min(burst, tokens + (now - then) * per_second)
        if tokens < 1:
            return math.ceil((1 - tokens) / per_second)
        self._buckets[key] = (tokens - 1, now)
        return 0
