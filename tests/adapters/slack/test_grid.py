"""Enterprise Grid, where workspaces share channels."""

from bot.platform import CommandReply
from tests.fakes.platform import eventually


async def test_events_commands_and_buttons_belong_to_the_tokens_workspace(adapter, slack, core):
    sent, [event, _] = slack.write("hello")
    caller = {"trigger_id": "1", "response_url": f"{slack.url}/respond/1"}
    core.reply = CommandReply("")
    command = {"command": "/threadhand", "text": "status", "channel_id": sent.channel_id, "user_id": "UBOB"}
    press = {
        "type": "block_actions",
        "enterprise": {"id": "E1"},
        "team": {"id": "TSALES"},
        "user": {"id": "UBOB", "team_id": "TLEGAL"},
        "container": {"channel_id": sent.channel_id},
        "actions": [{"action_id": "button-0", "value": "steps"}],
    }
    await slack.delivery.deliver("events_api", slack.callback(event, "TSALES") | {"enterprise_id": "E1"})
    await slack.delivery.deliver(
        "slash_commands", command | caller | {"team_id": "THR", "enterprise_id": "E1"}
    )
    await slack.delivery.deliver("interactive", press | caller | {"trigger_id": "2"})
    await eventually(lambda: len(core.calls) == 2)
    assert [said.conversation.workspace for said in (core.last, *core.calls)] == ["TMAIN"] * 3
