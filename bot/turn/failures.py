"""What the asker is told when a turn fails or runs out of time."""

import asyncio
import logging
from collections.abc import Awaitable

from bot.agent.context import ApprovalNeeded, TurnFailed
from bot.agent.state import Answer
from bot.common.errors import Refused, SettingsError
from bot.common.wording import duration
from bot.messages import Status
from bot.model.protocol import ModelError, ModelFault

log = logging.getLogger(__name__)

Ending = tuple[Status, Answer]

_MODEL_NOTICES: dict[ModelFault, str] = {
    "unavailable": "I couldn't get an answer from the model. Please try again in a moment.",
    "quota": "The model account is out of credit. The operator needs to top it up.",
    "overflow": "That is more than this model can read at once. Shorten it, or attach it as a file.",
    "auth": "The model's provider refused our key. The operator needs to check it.",
    "forbidden": "The provider bars us from this model, or from here. `threadhand doctor` shows its reason.",
    "filtered": "The provider's content filter blocked this question or its answer. Try other words.",
    "garbled": "The model tried to use a tool, but I couldn't read its request. Please try again.",
    "unknown_model": "The provider does not know this model. An admin can check `config show`.",
    "no_tools": "This model cannot call tools. The operator needs to choose another.",
    "no_images": "This model does not take images.",
    "rejected": "The model's provider refused the request.",
}


async def attempt(work: Awaitable[Ending], seconds: float, ref: str) -> Ending:
    """Runs `work` within `seconds`. Whatever goes wrong becomes a notice for the asker."""
    try:
        async with asyncio.timeout(seconds) as deadline:
            return await work
    except ApprovalNeeded:
        raise
    except Refused as refusal:
        return "refused", Answer(text=str(refusal))
    except TurnFailed as failure:
        log.warning("turn failed: %s", failure)
        notice = str(failure)
    except ModelError as error:
        log.error("model failed: %s", error.for_log(log))
        notice = _MODEL_NOTICES[error.fault]
    except SettingsError as error:
        log.error("model cannot start: %s", error)
        notice = "The model could not be started. The operator can find why in the log."
    except Exception:
        if deadline.expired():
            log.warning("turn timed out")
            notice = f"I gave up after {duration(seconds)}. Try a smaller question."
        else:
            log.exception("turn crashed")
            notice = "Sorry, something went wrong on my side."
    return "failed", Answer(text=f"{notice} (Reference {ref})")
