"""The arguments that data tools and the attachment tool share."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from tools.data import limits


def _as_text(value: object) -> object:
    if isinstance(value, list):
        return "; ".join(map(str, value))
    return "" if value is None else value


Text = Annotated[str, BeforeValidator(_as_text)]


class Question(BaseModel):
    # An unknown argument is refused: ignoring a filter would pass off the whole table as its result.
    model_config = ConfigDict(
        extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True, defer_build=True
    )

    query: Text = Field("", max_length=limits.QUERY_CHARACTERS)
    sql: Text = Field("", max_length=limits.SQL_CHARACTERS)
    path: Text = Field("", max_length=limits.QUERY_CHARACTERS)


def text_parameter(description: str) -> dict[str, str]:
    return {"type": "string", "description": description}


SQL = text_parameter("Or a SQLite SELECT, for totals and filters")
PATH = text_parameter("Or a JSON path: a.b[0], a[*].c, or $")
