import pytest

from bot.common.documents import Passage
from bot.search.citing import cited
from bot.search.documents import Excerpt
from bot.search.questions import topic


@pytest.mark.parametrize(
    "message",
    [
        *("What did I say earlier?", "Can you summarise this thread?"),
        *("Good morning!", "thanks, that helps", "How's it going?", "What can you do?", "Tell me a joke"),
        *(
            "What's 17*23?",
            "15% of 2,400?",
            "12x7",
            "Wie geht es dir?",
            "Was ist 3 mal 4?",
            "你好吗？",
            "3乘以4等于多少？",
        ),
    ],
)
def test_small_talk_and_arithmetic_have_no_topic(message):
    assert topic(message) == []


@pytest.mark.parametrize(
    "message", ["Hi, what is the 401k?", "Form W2?", "Wie viel Urlaub?", "年假有多少天？"]
)
def test_questions_have_one(message):
    assert topic(message)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("It is 30 days.", ["oslo"]),
        ("Leave in Paris is 25 days. In Oslo it is 30 days.", ["paris", "oslo"]),
        ("Yes.", ["paris"]),
        ("年假是十五天。", ["beijing"]),
    ],
)
def test_an_answer_cites_the_passages_that_hold_it(answer, expected):
    texts = {"paris": "Leave is 25 days.", "oslo": "Leave is 30 days.", "beijing": "员工的年假是十五天。"}
    shown = [Excerpt(name, "", Passage(text)) for name, text in texts.items()]
    found = cited(answer, "How many days of leave?", shown, at_least_one=True)
    assert [excerpt.document for excerpt in found] == expected
