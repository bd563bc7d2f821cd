"""A schedule, and the message that each of its runs becomes."""

from bot.messages import Conversation, Incoming, Person, Record, ScheduledRun
from bot.schedules.timing import Timing

# In memory this stands where a question would, so that no model reads a reminder as a request.
_REMINDER_CAME = "[A reminder that was set earlier came due.]"


def is_run(message_id: str) -> bool:
    """Whether the id is one that `Schedule.run` made, and so names no message on the platform."""
    return message_id.startswith(("manual-", "schedule-"))


class Schedule(Record):
    """Nothing in it changes after it is made."""

    id: str
    place: Conversation
    account: str
    owner: Person
    text: str
    ask: bool  # whether the text is put to the model, or posted as it is
    timing: Timing

    @property
    def kind(self) -> str:
        return "question" if self.ask else "reminder"

    def run(self, due_ms: int, *, manual: bool = False) -> Incoming:
        return Incoming(
            id=f"{'manual' if manual else 'schedule'}-{self.id}-{due_ms}",
            conversation=self.place,
            author=self.owner,
            text=self.text if self.ask else _REMINDER_CAME,
            account=self.account,
            scheduled=ScheduledRun(schedule_id=self.id, due_ms=due_ms, zone=self.timing.zone, manual=manual),
        )
