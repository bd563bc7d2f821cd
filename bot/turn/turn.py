"""What a question and the `run` command have in common: admission, a Turn, its limits, its failures."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from bot.agent.state import Answer, TurnState
from bot.agent.turn import ApprovalNeeded, Policy, Turn, TurnFailed
from bot.channel.rules import Rules
from bot.common.errors import Refused, SettingsError
from bot.common.wording import count, duration
from bot.messages import Incoming, Outcome, Status, Usage
from bot.model.protocol import Model, ModelError, ModelFault
from bot.store.ledger import Payer
from bot.store.memory import Keepsakes
from bot.tool import ToolError
from bot.turn.metering import metered_model, refuse_if_paused
from bot.turn.services import Services

log = logging.getLogger(__name__)

_MODEL_NOTICES: dict[ModelFault, str] = {
    "unavailable": "I couldn't get an answer from the model. Please try again in a moment.",
    "quota": "The model account is out of credit. The operator needs to top it up.",
    "overflow": "That is more than this model can read at once. Shorten it, or attach it as a file.",
    "auth": "The model's provider refused our key. The operator needs to check it.",
    "unknown_model": "The provider does not know this model. An admin can check `config show`.",
    "no_tools": "This model cannot call tools. The operator needs to choose another.",
    "no_images": "This model does not take images.",
    "rejected": "The model's provider refused the request.",
}


class Sitting:
    """One stretch of work on a turn, in one process."""

    def __init__(self, services: Services, incoming: Incoming, state: TurnState, rules: Rules) -> None:
        self.services = services
        self.incoming = incoming
        self.state = state
        self.rules = rules

    @property
    def payer(self) -> Payer:
        return Payer(self.incoming.conversation, self.incoming.author)

    async def admit(self) -> None:
        refuse_if_paused(self.rules)
        if self.state.transcripts or self.state.steps:  # being resumed, so admitted before
            return
        questions, seconds = self.rules.rate
        found = self.rules.find("config:rate")  # a channel's own limit counts only that channel's questions
        ledger, everywhere = self.services.store.ledger, found is None or found.workspace
        if wait := await ledger.admit(
            self.payer, self.incoming.ref, questions, seconds, workspace=everywhere
        ):
            limit = f"{count(questions, 'question')} in {duration(seconds)}"
            raise Refused(f"You have reached the limit of {limit}. Try again in {duration(wait)}.")

    def turn(self, save: Callable[[], Awaitable[None]], show_progress: Callable[[], None]) -> Turn:
        return Turn(
            incoming=self.incoming,
            state=self.state,
            policy=self._policy,
            model=self._model,
            max_output_tokens=self.services.settings.max_output_tokens,
            save=save,
            show_progress=show_progress,
            load_attachment=self.load_attachment,
        )

    async def attempt(self, work: Awaitable[tuple[Status, Answer]]) -> tuple[Status, Answer]:
        """Runs `work` within the turn's time. Whatever goes wrong becomes a notice for the asker."""
        seconds = self.services.turn_seconds(self.rules)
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
        return "failed", Answer(text=f"{notice} (Reference {self.incoming.ref})")

    async def was_erased(self, began_ms: int) -> bool:
        return await self.services.store.memory.erased_since(self.incoming, began_ms, self.state.recalled_ms)

    async def keepsakes(self, began_ms: int) -> Keepsakes:
        """With the turn's notes, to be kept for the retention that is in force by now."""
        self.rules = await self.services.rules(self.incoming.conversation, self.rules)
        keepsakes = Keepsakes(self.incoming, began_ms, self.rules.retention, self.state.recalled_ms)
        keepsakes.add_notes(self.state.notes)
        return keepsakes

    async def count(self, outcome: Outcome) -> None:
        tools = self.rules.tools
        self.services.metrics.count_steps(outcome, tools)
        if outcome.status != "refused" or outcome.usage.tokens:
            await self.services.store.ledger.count(self.payer, outcome, tools)

    async def load_attachment(self, name: str) -> bytes:
        memory = self.services.store.memory
        content = await memory.attachment_content(self.incoming.conversation, name, self.rules.retention)
        if content is None:
            raise ToolError(f"{name} is no longer stored. It can be attached again.")
        return content

    async def _policy(self) -> Policy:
        self.rules = await self.services.rules(self.incoming.conversation, self.rules)
        return self.rules.policy()

    async def _model(self) -> Model:
        return await metered_model(self.services, self.rules, self.payer, self._add_usage)

    def _add_usage(self, usage: Usage) -> None:
        self.state.usage += usage
