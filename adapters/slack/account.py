"""Which bot a token is, so that processes with different tokens can share a Redis."""

from adapters.slack.api import Api, Json, SlackError
from bot.messages import Conversation
from bot.platform import Account, is_passing


def account(api: Api, identity: Json) -> Account:
    async def reaches(where: Conversation) -> bool:
        if where.workspace == identity["team_id"] or not identity.get("enterprise_id"):
            return bool(where.workspace == identity["team_id"])
        try:  # on Enterprise Grid, a channel can be stored under any workspace that shares it
            await api.query("conversations.replies", channel=where.channel, ts=where.thread, limit=1)
        except SlackError as error:
            if is_passing(error):
                raise
            return error.code == "thread_not_found"  # the channel is ours, though this thread is gone
        return True

    return Account(f"{identity['team_id']}.{identity['user_id']}", reaches)
