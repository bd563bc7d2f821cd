import pytest

from bot.schedules.asking import asks_for_reminder, may_ask_for_schedule


@pytest.mark.parametrize(
    ("message", "may", "surely"),
    [
        ("Can you remind me to renew my permit?", True, True),
        ("Set a weekly reminder for the bins", True, True),
        ("Erinnere mich morgen an den Bericht", True, True),
        ("明天九点提醒我交报告", True, True),
        ("remind me about this on Friday", True, False),
        ("every weekday at 8, summarise yesterday here", True, False),
        ("Is the office cleaned every Monday?", True, False),
        ("Will you remind me at 5 what the code is?", True, True),
        ("on Mondays post the rota", True, False),
        ("post the agenda tomorrow 9am", True, False),
        ("How do I set a reminder in Outlook?", True, False),
        ("Does the calendar remind us to log hours?", True, False),
        ("Remind me at what time the canteen opens", True, False),
        ("Remind me how to reset my password", False, False),
        ("What is the on-call schedule?", False, False),
        ("Summarise this thread", False, False),
    ],
)
def test_requests_are_told_from_questions(message, may, surely):
    assert (may_ask_for_schedule(message), asks_for_reminder(message)) == (may, surely)
