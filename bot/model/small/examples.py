"""What a small model is shown before it writes a program for a word problem.

A change of wording moves the score by several points either way, so check one with the answers benchmark.
"""

INSTRUCTIONS = (
    "Write a short Python program that solves the problem and prints the answer. "
    "Give each quantity a named variable, and explain each step in a comment before it. "
    "Use the numbers exactly as given, even if they seem odd, and let Python do all the arithmetic. "
    "For dates, first work out which day is today in the problem; only if it does not say, use date.today(). "
    "Reply with the program alone."
)

PROGRAMS = {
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
}
