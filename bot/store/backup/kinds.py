"""The keys that a backup treats specially. Every other key under `th:` is copied as it is."""

import re

_PARTITION = r"th:\{p\d+\}:[^:]+:"
_WORKSPACE = r"th:\{[^:]+:[^:]*\}:"
_ROOM = rf"{_PARTITION}room:(?:[^:]*:){{3}}"

# What `doctor` or a bot that was asked nothing leaves. A store that holds only these is empty.
MARK = re.compile(rf"th:(format|changes|throttle:.*|delivered:.*|folder:.*)|{_PARTITION}alive")

# Never copied: what belongs to the old processes, and what repairs.py builds anew. Without `changes`, a
# replica indexes a room's memory from scratch, whatever it had cached.
LEFT_OUT = re.compile(
    rf"th:(format|changes|throttle:.*)|{_PARTITION}(alive|runs:.*|([^:]+:)?due:timetable)"
    rf"|{_ROOM}(index|changes|summarising)|{_WORKSPACE}quota:used"
)

# The inbox, `run` commands that wait for approval, and budget holds. The old bot may have finished them.
UNFINISHED = re.compile(
    rf"{_PARTITION}((queue|turn|open|senders):.*|waiting|([^:]+:)?due)"
    rf"|{_ROOM}item:.*-run|{_WORKSPACE}(held|holds|hold-deadlines)"
)

QUEUE = re.compile(rf"{_PARTITION}queue:.*")
SCHEDULE = re.compile(rf"({_PARTITION})schedule:(.*)")
ITEM = re.compile(rf"({_ROOM})item:(.*)")
TAGS = re.compile(rf"({_ROOM})tags")
SETTINGS = re.compile(rf"({_WORKSPACE})settings(:.*)?")
QUOTA = re.compile(rf"({_WORKSPACE})quota:files")
BLOB = re.compile(rf"{_WORKSPACE}blob:.*")
ROOMS = re.compile(rf"{_WORKSPACE}rooms")
