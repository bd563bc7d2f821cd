import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.messages import Message, ToolCall
from bot.model.tokens import IMAGE_TOKENS, estimate_request, estimate_tokens
from tests.model.support import QUESTION, SEARCH

PROSE = (
    "The meeting was moved to Thursday because the client could not make it. "
    "Please let everyone know, and bring the latest figures with you."
)


def test_english_is_counted_a_little_high():
    assert 27 <= estimate_tokens(PROSE) <= 27 * 1.35


# Here and above, the counts are those of SmolLM3's tokenizer.
@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("明日の会議は午後三時からに変更になりました。資料を忘れずに持ってきてください。", 27),
        ("Завтрашняя встреча перенесена на три часа дня.", 17),
        ("🎉🚀🧑\u200d💻🦄🫠👍🏽", 24),
        (str(7**500), 141),
    ],
)
def test_dense_text_is_not_counted_low(text, count):
    assert estimate_tokens(text) >= count


@given(st.text(st.characters()), st.text())
def test_more_text_is_never_fewer_tokens(start, more):
    assert estimate_tokens(start + more) >= estimate_tokens(start) >= bool(start)


def test_a_request_counts_everything_that_is_sent():
    def added(**fields):
        return estimate_request([QUESTION.model_copy(update=fields)], []) - estimate_request([QUESTION], [])

    assert estimate_request([Message(role="user")], [SEARCH]) > 30
    assert added(images=("data:image/png;base64," + "A" * 100_000,)) == IMAGE_TOKENS
    assert added(tool_calls=(ToolCall(id="a", name="search", arguments=PROSE),)) > 27
    assert added(provider_fields={"reasoning": PROSE}) > 27
