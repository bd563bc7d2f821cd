"""Loads what save_store.py printed, as if it had been saved a moment ago."""

import base64
import json
import re
import time
from datetime import UTC, datetime
from unittest.mock import patch

from tests.fakes.platform import Sent

_UNIX_TIME = re.compile(r"(?<![\w.])(\d{10})(?=(?:\d{3})?\b)")  # the seconds of a time in s or in ms


def read(path):
    """Moves each time to the present, and the counters of spending to today and this month."""
    text = path.read_text()
    then, now = json.loads(text)["saved_at"], int(time.time())

    def moved(match):
        seconds = int(match[1])
        return str(seconds + now - then) if abs(seconds - then) < 365 * 86400 else match[1]

    for period in ('spent:%Y-%m-%d"', 'spent:%Y-%m"'):
        text = text.replace(*(datetime.fromtimestamp(at, UTC).strftime(period) for at in (then, now)))
    return json.loads(_UNIX_TIME.sub(moved, text))


def fill_redis(redis, saved):
    for command in saved["redis"]:
        redis.command(
            *(base64.b64decode(word["base64"]) if isinstance(word, dict) else word for word in command)
        )


def fill_slack(slack, saved):
    """Returns people's messages by their words, and the bot's private replies."""
    state, said, private = slack.state, {}, []
    channel = state.channel("general", "main", "")
    for message in saved["slack"]:
        data, thread = message["data"], message["thread"]
        with patch.object(state, "new_ts", return_value=data["ts"]):
            if message["private"]:
                private.append(state.add_private(channel, thread, data).seen)
            elif "bot_id" in data:
                state.add_from_bot(channel, thread, data)
            else:
                state.add(channel, data.get("thread_ts", ""), data)
                said[data["text"].partition("> ")[2]] = Sent(data["ts"], channel.team, channel.id, thread)
    return said, private
