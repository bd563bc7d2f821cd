"""What the bot needs from Discord's developer portal, and the steps that `setup discord` prints."""

import base64

from adapters.discord.settings import DiscordSettings

PORTAL = "https://discord.com/developers/applications"
PERMISSIONS = {
    "View Channels": 1 << 10,
    "Send Messages": 1 << 11,
    "Embed Links": 1 << 14,
    "Attach Files": 1 << 15,
    "Read Message History": 1 << 16,
    "Create Public Threads": 1 << 35,
    "Send Messages in Threads": 1 << 38,
}
NEW_TOKEN = f"At {PORTAL}, open your application's Bot page, press Reset Token and put it in DISCORD_TOKEN."
BAD_TOKEN = f"DISCORD_TOKEN is not a bot token that Discord accepts. {NEW_TOKEN}"
SWITCH_ON_INTENT = f"At {PORTAL}, open your application's Bot page and switch on Message Content Intent."
SWITCH_OFF_PUBLIC = (
    "On the Installation page set Install Link to None, and on the Bot page switch off Public Bot."
)


def bot_token(settings: DiscordSettings) -> str:
    token = settings.discord_token.get_secret_value() if settings.discord_token else ""
    return token.strip().removeprefix("Bot ")


def invite_link(application_id: str) -> str:
    return (
        f"https://discord.com/oauth2/authorize?client_id={application_id}"
        f"&scope=bot+applications.commands&permissions={sum(PERMISSIONS.values())}"
    )


async def setup_text(settings: DiscordSettings) -> str:
    token = bot_token(settings)
    application_id = _application_id(token)
    steps = []
    if not token:
        steps.append(f"At {PORTAL}, press New Application and name it Threadhand.")
        steps.append("On its Bot page, press Reset Token and put the token in .env as DISCORD_TOKEN.")
    elif not application_id:
        steps.append(f"DISCORD_TOKEN does not look like a bot token. {NEW_TOKEN}")
    bot_page = f"{PORTAL}/{application_id}/bot" if application_id else "the Bot page"
    steps.append(
        f"On {bot_page}, switch on Message Content Intent.\n"
        "   Without it the bot cannot read follow-ups in its threads, and will not start."
    )
    steps.append(f"{SWITCH_OFF_PUBLIC}\n   While it is on, anyone can add the bot to a server, at your cost.")
    invitation = f"Invite the bot to your server:\n   {invite_link(application_id or 'APPLICATION_ID')}"
    if not application_id:
        invitation += (
            "\n   Run `threadhand setup discord` again, with the token set, to get this link filled in."
        )
    steps += [invitation, "Run `threadhand doctor`, then `threadhand run`, and mention the bot in a channel."]
    return "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))


async def print_setup(settings: DiscordSettings) -> None:
    print(await setup_text(settings))


def _application_id(token: str) -> str | None:
    """A token starts with the bot's id in base64, and a bot shares its id with its application."""
    start = token.partition(".")[0]
    try:
        decoded = base64.urlsafe_b64decode(start + "=" * (-len(start) % 4))
    except ValueError:
        return None
    return decoded.decode() if decoded.isdigit() and 15 <= len(decoded) <= 20 else None
