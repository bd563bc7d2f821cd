import random

import pytest

from bot.search.asking import asks, wordings
from bot.search.grouping import group_alike

QUESTIONS = """How do I reset my VPN password
hi all, where is the expense form
whats the wifi password
can I bring my dog to the office
Is there a parking permit for guests
does anyone know the printer code
The VPN fails with error 691. Any ideas?
I'm wondering about parental leave
can't find the holiday calendar
until when are expenses due
@here who approves travel
vpn password reset?
What's up with the VPN error 691?
Can I expense coffee today?
wanna reset my password, how do I do that?
Wie beantrage ich Urlaub
Hallo zusammen, gibt es Parkplätze für Gäste
Was kostet das Jobticket
was ist die Kündigungsfrist
weiß jemand wo der Drucker steht
Bis wann muss ich Spesen einreichen
年假有多少天
报销流程是什么
可以带狗来办公室吗
请问打印机在哪
能不能远程办公
أين الطابعة؟
¿Dónde está la impresora?"""
CHATTER = """thanks everyone!
good morning, how is everyone doing?
how are you
I reset my VPN password yesterday
The release is out, which is a relief
What a day
when I get back I'll fix the printer
that's how the VPN works
was just in a meeting about the budget
anyone up for lunch?
what's up, Berlin office?
do you wanna play table tennis?
Deployed the new build. How's it going?
see https://example.org/search?q=vpn
`x = a ? b : c` is merged
will do after the meeting
Do not restart the server
Guten Morgen, wie geht's?
Ich habe den Drucker repariert
wie gesagt, der Drucker läuft
Hat jemand Lust auf Kaffee?
大家好
没什么问题
我已经修好了打印机
一起去吃饭吗"""


@pytest.mark.parametrize("text", QUESTIONS.splitlines())
def test_a_question_needs_no_mark(text):
    assert asks(text)


@pytest.mark.parametrize("text", CHATTER.splitlines())
def test_chatter_asks_nothing(text):
    assert not asks(text)


def test_a_title_and_each_question_are_looked_up_by_themselves():
    post = "[post: Guest parking]\nMy aunt visits on Friday. Does anyone know where permits are sold?"
    assert wordings(post)[1:] == ["Guest parking", "where permits are sold?"]


def test_like_questions_are_grouped():
    questions = [
        "How do I book a meeting room?",
        "Where is the bike shed",
        "hi, does anyone know how to book meeting rooms",
        "年假有多少天",
        "请问年假有多少天？",
    ]
    assert group_alike(questions) == [[0, 2], [1], [3, 4]]


def test_any_text_is_read_and_lands_in_one_group():
    chance = random.Random(7)
    pieces = [*QUESTIONS.split(), *CHATTER.split(), "[post: ", "]", "\n", "```", "?" * 500, ", " * 900]
    texts = [" ".join(chance.choices(pieces, k=chance.randrange(12))) for _ in range(200)]
    assert all(wordings(text) for text in texts if asks(text))
    assert sorted(position for group in group_alike(texts) for position in group) == list(range(200))
