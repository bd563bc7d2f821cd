"""Figures, their targets, and the table that shows them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

HEADER = "| Part | Measure | Figure | Target | Verdict |\n|---|---|---|---|---|"


@dataclass(frozen=True)
class Figure:
    name: str
    value: str
    target: str = ""
    met: bool | None = None  # None where there is no target

    def row(self, part: str) -> str:
        verdict = {True: "met", False: "missed", None: ""}[self.met]
        return f"| {part} | {self.name} | {self.value} | {self.target} | {verdict} |"


def amount(value: float, unit: str) -> str:
    digits = 0 if abs(value) >= 100 else 1 if abs(value) >= 3 else 2
    return f"{value:,.{digits}f}{'' if unit == '%' else ' '}{unit}"


def at_most(name: str, value: float, limit: float, unit: str) -> Figure:
    return Figure(name, amount(value, unit), f"≤ {limit:g}{'' if unit == '%' else ' '}{unit}", value <= limit)


def percentile(values: Sequence[float], rank: int) -> float:
    """By nearest rank, so it is always a value that was seen."""
    return sorted(values)[math.ceil(len(values) * rank / 100) - 1]


def scaled(count: int, size: float, least: int = 2) -> int:
    return max(round(count * size), least)
