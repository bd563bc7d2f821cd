"""The one schema of a definition, whether it is typed in chat or written in the operator's file."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, model_validator

from bot.common.templates import RESERVED_NAMES, VARIABLE_NAME
from bot.common.wording import hint

Description = Annotated[str, StringConstraints(strip_whitespace=True, max_length=1000)]
Template = Annotated[str, StringConstraints(min_length=1, max_length=10_000)]
Transform = Literal["tidy", "lower", "upper", "first_line", "last_line", "number", "text"]

MOST_CHAIN_STEPS = 20


def _output_name(name: str) -> str:
    if not VARIABLE_NAME.fullmatch(name) or name.lower() in RESERVED_NAMES:
        raise ValueError(f"use letters, digits and _, and neither {' nor '.join(RESERVED_NAMES)}")
    return name.lower()


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _no_misspelt_key(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"there is no key `{key[:40]}`. {hint(key, cls.model_fields)}")
        return given


class DataSpec(Strict):
    kind: ClassVar[str] = "data"

    file: str
    description: Description = ""
    direct: bool = False
    dates: Literal["dmy", "mdy"] | None = None
    decimal: Literal["point", "comma"] | None = None
    encoding: str | None = None

    @property
    def options(self) -> dict[str, str | None]:
        """How to read the file."""
        return self.model_dump(include={"dates", "decimal", "encoding"})

    @property
    def uses(self) -> list[str]:
        return []


class AgentSpec(Strict):
    kind: ClassVar[str] = "agents"

    description: Annotated[Description, StringConstraints(min_length=1)]
    instructions: Template
    tools: list[str] = []
    direct: bool = False

    @property
    def uses(self) -> list[str]:
        return self.tools


class ChainStep(Strict):
    name: Annotated[str, AfterValidator(_output_name)] | None = None
    prompt: Template | None = None
    tool: str | None = None
    agent: str | None = None
    transform: Transform | None = None
    input: Template | dict[str, Any] = "{previous}"

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if sum(action is not None for action in (self.prompt, self.tool, self.agent, self.transform)) != 1:
            raise ValueError("a step needs exactly one of prompt, tool, agent and transform")
        if self.prompt and self.input != "{previous}":
            raise ValueError("a prompt takes no input; write {previous} or {input} in the prompt itself")
        if isinstance(self.input, dict) and not self.tool:
            raise ValueError("only a tool takes a table of arguments as its input")
        return self

    @property
    def calls(self) -> str | None:
        return self.tool or self.agent


class ChainSpec(Strict):
    kind: ClassVar[str] = "chains"

    description: Annotated[Description, StringConstraints(min_length=1)]
    steps: Annotated[list[ChainStep], Field(min_length=1, max_length=MOST_CHAIN_STEPS)]
    direct: bool = True

    @property
    def uses(self) -> list[str]:
        return [step.calls for step in self.steps if step.calls]


Spec = DataSpec | AgentSpec | ChainSpec
SPECS: dict[str, type[Spec]] = {spec.kind: spec for spec in (DataSpec, AgentSpec, ChainSpec)}
