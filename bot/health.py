"""One line of `threadhand doctor`."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["ok", "warning", "fault"]


@dataclass(frozen=True)
class Finding:
    level: Level
    subject: str
    detail: str
    mend: str = ""
