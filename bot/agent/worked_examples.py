"""What a small model is shown before it writes a program for a word problem.

A change of wording moves the score by several points either way, so check one with the answers benchmark.
"""

from dataclasses import dataclass

from bot.messages import Message


@dataclass(frozen=True)
class Lesson:
    instructions: str
    examples: dict[str, str]  # programs, by the problem that each solves
    program_tokens: int
    imports: str = ""  # what the examples take for granted

    @property
    def opening(self) -> list[Message]:
        messages = [Message(role="system", content=self.instructions)]
        for problem, program in self.examples.items():
            messages.append(Message(role="user", content=problem))
            messages.append(Message(role="assistant", content=f"```python\n{program}\n```"))
        return messages


NUMBERS = Lesson(
    "Write a short Python program that solves the problem and prints the answer. "
    "Give each quantity a named variable, and explain each step in a comment before it. "
    "Use the numbers exactly as given, even if they seem odd, and let Python do all the arithmetic. "
    "For dates, first work out which day is today in the problem; only if it does not say, use date.today(). "
    "Reply with the program alone.",
    {
        "A printer does 40 pages a minute. After 15 minutes it jams, and then runs 25% slower. "
        "How many minutes does a job of 1830000 pages take?": """\
# Before the jam, it prints at full speed.
speed = 40
pages_before_jam = speed * 15
# The remaining pages are printed 25% slower.
pages_left = 1830000 - pages_before_jam
slow_speed = speed * (1 - 0.25)
minutes_after_jam = pages_left / slow_speed
# The question asks for the whole time.
total_minutes = 15 + minutes_after_jam
print(total_minutes)""",
        "Our launch is on 9 June 2015, which is tomorrow. What was the date three weeks ago?": """\
from datetime import date, timedelta
launch = date(2015, 6, 9)
# First find today. The launch is tomorrow, so today is one day before it.
today = launch - timedelta(days=1)
# The question asks for three weeks before today.
answer = today - timedelta(weeks=3)
print(answer)""",
        "Ravi closed 12 tickets, which is 3 fewer than Mia. Lee closed twice as many as Mia. "
        "How many did the three close?": """\
ravi = 12
# Ravi closed 3 fewer than Mia, so Mia closed 3 more than Ravi.
mia = ravi + 3
# Lee closed twice as many as Mia.
lee = 2 * mia
# The question asks for all three together.
total = ravi + mia + lee
print(total)""",
        "We signed the lease on 3/25/2011, and it is now exactly 4 years old. What is today's date?": """\
from datetime import date, timedelta
signed = date(2011, 3, 25)
# First find today. The lease is 4 years old, so today is 4 years after the signing.
today = signed.replace(year=signed.year + 4)
# The question asks for today.
print(today)""",
    },
    program_tokens=600,
)

# For problems that name a year. Any mention of date.today() here tempts the model to count from the clock.
DATES = Lesson(
    "Write a short Python program that solves the date problem and prints the answer. "
    "First work out which day is today, from the dates in the problem. "
    "Reply with the program alone.",
    {
        "Our launch is on 9 June 2015, which is tomorrow. What was the date three weeks ago?": """\
# The launch is tomorrow, so it is in the future. Today is 1 day before it.
today = date(2015, 6, 9) - relativedelta(days=1)
# Asked: "three weeks ago"
print(today - relativedelta(weeks=3))""",
        "We signed the lease on 3/25/2011, and it is now exactly 4 years old. What is today's date?": """\
# The signing was 4 years ago, so it is in the past. Today is 4 years after it.
today = date(2011, 3, 25) + relativedelta(years=4)
# Asked: "today's date"
print(today)""",
        "It's October 2, 1996, and the report is due in 5 days. What will the date be in two months?": """\
# Today is stated. The report does not change that.
today = date(1996, 10, 2)
# Asked: "in two months"
print(today + relativedelta(months=2))""",
        "The invoice is dated 17 April 2028 and is payable in 30 days. When is it due?": """\
# Today does not matter here.
invoiced = date(2028, 4, 17)
# Asked: "when is it due", which is 30 days after the invoice
print(invoiced + relativedelta(days=30))""",
        "The server went down yesterday, on the last day of November 2008. "
        "What was the date 6 days ago?": """\
# The last day of November is the day before December 1.
outage = date(2008, 12, 1) - relativedelta(days=1)
# The outage was yesterday, so it is in the past. Today is 1 day after it.
today = outage + relativedelta(days=1)
# Asked: "6 days ago"
print(today - relativedelta(days=6))""",
    },
    program_tokens=300,
    imports="from datetime import date\nfrom dateutil.relativedelta import relativedelta\n",
)

LESSONS = (NUMBERS, DATES)
