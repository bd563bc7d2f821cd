"""Argument and option types that the web tools share."""

from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, BaseModel, ConfigDict, Field, model_validator

QUERY_CHARACTERS = 300
MOST_RESULTS = 10


class Arguments(BaseModel):
    """Small models fill the arguments they don't need with null or "", and invent others."""

    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, data: Any) -> Any:
        if isinstance(data, dict):
            return {name: value for name, value in data.items() if value not in (None, "", "null")}
        return data


class Options(BaseModel):
    model_config = ConfigDict(defer_build=True, frozen=True, extra="forbid", str_strip_whitespace=True)


Query = Annotated[
    str,
    Field(min_length=1, max_length=QUERY_CHARACTERS, validation_alias=AliasChoices("query", "q", "search")),
    AfterValidator(lambda text: " ".join(text.split())),
]
ResultCount = Annotated[int, Field(ge=1, le=MOST_RESULTS)]
