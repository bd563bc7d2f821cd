"""What the model passes to the date tool, and what an admin can set."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from bot.tool import ToolError
from tools.date.places import find_region

DateOrder = Literal["auto", "mdy", "dmy", "strict"]

_UNSET = ("", "null", "none", "n/a", "local", "default")
_SYNONYMS = {
    **dict.fromkeys(("start", "start_date", "from", "datetime", "query"), "date"),
    **dict.fromkeys(("end", "end_date"), "until"),
    **dict.fromkeys(("timezone", "time_zone", "tz", "from_zone", "city", "location"), "zone"),
    "to_timezone": "to_zone",
}
_AMOUNTS = ("years", "months", "weeks", "days", "working_days", "hours", "minutes")


class Arguments(BaseModel):
    # An ignored argument would give a confident answer to another question, so unknown ones are refused.
    model_config = ConfigDict(extra="forbid", str_max_length=200, defer_build=True)

    date: str = Field(
        "", description="The date asked for, as worded: today, tomorrow, 3 weeks ago, Friday 3pm, Easter"
    )
    add: str = Field("", description="2 months, -5 working days")
    until: str = Field("", description="Count days to this date")
    zone: str = Field("", description="City or time zone")
    to_zone: str = Field("", description="Convert to this zone")
    country: str = Field("", description="For holidays; date may be a year")
    today: str = Field(
        "",
        description="The day that the question says it is, else now. If yesterday was May 3 2019: May 4 2019",
    )

    @model_validator(mode="before")
    @classmethod
    def _forgive(cls, given: Any) -> Any:
        """Takes the blanks and the near-miss names that small models send."""
        if not isinstance(given, dict):
            return given
        texts = {name: " ".join(str(value).split()) for name, value in given.items()}
        values = {name: text for name, text in texts.items() if text.lower() not in _UNSET}
        for synonym, name in _SYNONYMS.items():
            if synonym in values and name not in values:
                values[name] = values.pop(synonym)
        if "time" in values:
            values["date"] = f"{values.get('date', '')} {values.pop('time')}".strip()
        amounts = [values.pop("add")] if "add" in values else []
        for unit in filter(values.__contains__, _AMOUNTS):
            amount = values.pop(unit)
            amounts.append(f"{'' if amount[0] in '+-' else '+'}{amount} {unit.replace('_', ' ')}")
        return values | {"add": " ".join(amounts)}


class Options(BaseModel):
    model_config = ConfigDict(defer_build=True)

    country: str = Field("", description="Whose holidays count, such as US, Germany or GB-SCT")
    date_order: DateOrder = Field(
        "auto",
        description="How to read 03/04/2021: mdy, dmy, auto (by country or time zone), strict (refuse)",
    )

    @field_validator("country")
    @classmethod
    def _is_a_country(cls, country: str) -> str:
        try:
            if country:
                find_region(country)
        except ToolError as error:
            raise ValueError(str(error)) from None
        return country
