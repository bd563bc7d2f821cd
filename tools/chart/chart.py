"""A chart's checked content, which is all that the drawing process is given."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

Kind = Literal["bar", "line", "scatter", "pie"]
Axis = Literal["names", "numbers", "dates"]

MOST_SERIES = 12
MOST_POINTS = 50_000  # of all series together
MOST_BARS = 60  # with a name each; bars along dates or numbers can be more
MOST_BARS_IN_ALL = 500
MOST_SLICES = 9
TEXT_CHARACTERS = 150
DRAW_SECONDS = 30
IDLE_SECONDS = 300

_DATE = re.compile(r"[1-9]\d{3}-\d\d(?:-\d\d(?:[ T]\d\d:\d\d.*)?)?")
_EPOCH = datetime(1970, 1, 1)


@dataclass
class Chart:
    kind: Kind
    title: str
    labels: list[str]
    series: dict[str, list[float | None]]  # each as long as `labels`
    axis: Axis = "names"  # what the labels are; dates are in ISO form
    x_title: str = ""
    y_title: str = ""

    @property
    def texts(self) -> list[str]:
        names = self.labels if self.axis == "names" else []
        return [self.title, self.x_title, self.y_title, *self.series, *names]

    def place(self, label: str) -> float:
        """On an axis of numbers or dates. Matplotlib counts dates in days since 1970."""
        time = moment(label)
        return (time - _EPOCH) / timedelta(days=1) if time else float(label)


def moment(label: str) -> datetime | None:
    """The time as it is written, whatever its offset."""
    try:
        whole = f"{label}-01" if len(label) == 7 else label
        return datetime.fromisoformat(whole).replace(tzinfo=None) if _DATE.fullmatch(label) else None
    except ValueError:
        return None


def figure(value: float) -> str:
    """A value as it is written beside its bar or slice."""
    if value and not 1 <= abs(value) < 1e15:
        return f"{value:.3g}"
    return f"{value:,.2f}".rstrip("0").rstrip(".")
