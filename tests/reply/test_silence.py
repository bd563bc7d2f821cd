import random

import pytest

from bot.reply.silence import spoken, spoken_so_far

DECLINED = [
    "NO_REPLY",
    "\n NO_REPLY.\n",
    '"NO_REPLY"',
    "“NO_REPLY”.",
    "**NO\\_REPLY**",
    "```\nNO_REPLY\n```",
    "no_reply",
    "alice: NO_REPLY",
]


@pytest.mark.parametrize("reply", DECLINED)
def test_no_part_of_the_word_is_shown(reply):
    assert spoken(reply, "alice: ") == ""
    assert {spoken_so_far(reply[:end], "alice: ") for end in range(len(reply) + 1)} == {""}


@pytest.mark.parametrize(
    "reply", ["No.", "No reply.", "NO_REPLY_ADDRESS is unset.", "Set it to `NO_REPLY`.", "  a  b\n", "..."]
)
def test_an_answer_that_resembles_it_is_kept_whole(reply):
    assert spoken(reply) == reply


def test_the_word_on_a_line_around_an_answer_never_shows():
    choose = random.Random(1).choice
    for _ in range(100):
        answer = choose(["Noted.", "One\n\nTwo", "```\ncode\n```"])
        reply = choose(["", "NO_REPLY\n", "'NO_REPLY.'\n\n"]) + answer + choose(["", "\n\nNO_REPLY\n"])
        assert spoken(reply) == answer
        assert not any("NO" in spoken_so_far(reply[:end]) for end in range(len(reply) + 1))
