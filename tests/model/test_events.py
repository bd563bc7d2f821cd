import json
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from bot.messages import Message
from bot.model.chat import ChatApi
from bot.model.events import DONE, EventDecoder
from bot.model.partial import PartialReply
from bot.model.protocol import ModelError, ModelRequest
from bot.model.remote import deliver
from bot.model.responses import ResponsesApi
from tests.model.support import QUESTION, SEARCH, Sink, chunk


def decode(data, size=1_000_000):
    decoder = EventDecoder()
    pieces = [data[start : start + size] for start in range(0, len(data), size)]
    return [event for piece in pieces for event in decoder.feed(piece)] + decoder.finish()


def test_comments_names_several_data_lines_and_no_last_newline():
    assert decode(b': hi\n\nevent: x\nid: 1\ndata:{"a":\ndata: 1}\n\ndata: [DONE]') == [{"a": 1}, DONE]


@given(st.lists(st.text()), st.sampled_from(["\n", "\r\n", "\r"]), st.integers(1, 50))
def test_events_survive_any_split(texts, newline, size):
    body = "".join(f"data: {json.dumps(text, ensure_ascii=False)}{newline * 2}" for text in texts)
    assert decode(body.encode(), size) == texts


@given(st.lists(st.binary() | st.sampled_from([b"data:", b"\n\n", b"{", b"[" * 2000, b'"'])).map(b"".join))
def test_any_bytes_give_events_or_a_named_error(data):
    with suppress(ModelError):
        assert isinstance(decode(data, 7), list)


NAMES = (
    "content tool_calls function name arguments index id reasoning reasoning_details type text error message"
    " code usage prompt_tokens output function_call call_id delta item status"
)
WORDS = st.sampled_from(NAMES.split())
JUNK = st.recursive(
    st.none() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)
FIELDS = st.dictionaries(WORDS, JUNK, max_size=3)
CHAT_EVENTS = JUNK | FIELDS.map(lambda d: chunk(**d)) | FIELDS.map(lambda call: chunk(tool_calls=[call]))
RESPONSES_EVENTS = (
    JUNK
    | JUNK.map(lambda delta: {"type": "response.output_text.delta", "delta": delta})
    | FIELDS.map(lambda item: {"type": "response.output_item.done", "item": {"type": "function_call"} | item})
)


def check_any_events(api, events):
    sink = Sink()
    reply = PartialReply(sink, starts_thinking=False)
    with suppress(ModelError):
        deliver(events, api(reply), reply)
        message = reply.finish(ModelRequest([QUESTION], [SEARCH], 100), "origin")
        assert Message.model_validate_json(message.model_dump_json()).content == sink.text
    assert reply.estimate_output() >= 0


@given(st.lists(CHAT_EVENTS, max_size=3))
def test_any_chat_events_give_a_message_or_a_named_error(events):
    check_any_events(ChatApi, [*events, DONE])


@given(st.lists(RESPONSES_EVENTS, max_size=3))
def test_any_responses_events_give_a_message_or_a_named_error(events):
    check_any_events(ResponsesApi, [*events, {"type": "response.completed", "response": {}}])
