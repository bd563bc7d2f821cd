"""`setup slack` and `setup discord`."""

import json
import sys

from bot.config import Settings


async def setup(settings: Settings, platform: str) -> None:
    if platform == "slack":
        from adapters.slack import setup as slack

        # The manifest alone goes to standard output, so that it can be saved or piped.
        print(json.dumps(slack.manifest(settings), indent=2), flush=True)
        print(f"\n{slack.setup_text(settings)}", file=sys.stderr)
    else:
        from adapters.discord import setup as discord

        print(await discord.setup_text(settings))
