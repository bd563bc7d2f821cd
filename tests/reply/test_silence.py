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
    *(
        f"NO_REPLY{end}"
        for end in ("?", ",", ";", "…", "！", " 🙂", " (only thanks)", " - they are chatting.\n")
    ),
    "~~NO_REPLY~~",
    "_NO_REPLY._",
    "```text\nNO_REPLY\n```",
]


@pytest.mark.parametrize("reply", DECLINED)
def test_no_part_of_the_word_is_shown(reply):
    assert spoken(reply, "alice: ") == ""
    assert {spoken_so_far(reply[:end], "alice: ") for end in range(len(reply) + 1)} == {""}


@pytest.mark.parametrize(
    "reply",
    [
        "No.",
        "No reply.",
        "NO_REPLY_ADDRESS is unset.",
        "Set it to `NO_REPLY`.",
        "  a  b\n",
        "...",
        "NO_REPLY.txt is empty.",
        "Flags:\n- NO_REPLY",
        "NO_REPLY: off\nDEBUG: on",
    ],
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


def test_the_word_after_a_sentence_never_shows():
    reply = "It is 4. Bye! NO_REPLY."
    assert spoken(reply) == "It is 4. Bye!"
    assert not any("N" in spoken_so_far(reply[:end]) for end in range(len(reply) + 1))
