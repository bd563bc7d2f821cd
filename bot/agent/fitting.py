"""Makes a request fit the model's window. Memory gives way first, then tool results get shorter.

No message of the running turn is ever dropped, so a call is never parted from its result.
"""

from collections.abc import Sequence

from bot.agent.prompt import Prompt, cut
from bot.messages import Message
from bot.model.tokens import estimate_request

_SHORTEST_RESULT = 200


def fit(prompt: Prompt, transcript: Sequence[Message], room: int) -> list[Message]:
    # Half the room, whatever the transcript holds: the opening then stays the same from step to step,
    # and providers' prompt caches hit.
    for memory_room in (room // 2, 0):
        opening = prompt.opening(memory_room)
        left = room - estimate_request(opening, ())
        shortened = _shorten_results(transcript, left)
        if estimate_request(shortened, ()) <= left:
            break
    return [*opening, *shortened]


def _shorten_results(transcript: Sequence[Message], room: int) -> Sequence[Message]:
    limit = max((len(message.content) for message in transcript if message.role == "tool"), default=0)
    shortened = transcript
    while limit > _SHORTEST_RESULT and estimate_request(shortened, ()) > room:
        limit = max(limit * 3 // 4, _SHORTEST_RESULT)
        shortened = [
            message.model_copy(update={"content": cut(message.content, limit)})
            if message.role == "tool"
            else message
            for message in transcript
        ]
    return shortened
