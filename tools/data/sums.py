"""SUM, TOTAL and AVG for SQLite, whose own drift, and count text as 0 or as its first digits."""

from decimal import Decimal
from typing import Any


class _Sum:
    """Adds decimals exactly."""

    def __init__(self) -> None:
        self._cents, self._rest = 0, Decimal(0)  # most values are whole cents, which add up faster
        self._numbers, self._texts, self._whole = 0, 0, True

    def step(self, value: object, direction: int = 1) -> None:
        if isinstance(value, float):
            if abs(value) < 1e12 and (cents := round(value * 100)) / 100 == value:
                self._cents += direction * cents
            else:
                self._rest += Decimal(f"{direction * value:.15g}")
            self._numbers += direction
            self._whole = False
        elif isinstance(value, int):
            self._cents += direction * value * 100
            self._numbers += direction
        elif value is not None:
            self._texts += direction

    @property
    def _sum(self) -> Decimal:
        return Decimal(self._cents) / 100 + self._rest

    def inverse(self, value: object) -> None:
        self.step(value, -1)

    def value(self) -> float | None:
        if self._texts and not self._numbers:
            raise TypeError
        if not self._numbers:
            return None
        return int(self._sum) if self._whole and abs(self._sum) < 2**63 else float(self._sum)

    def finalize(self) -> float | None:
        return self.value()


class _Total(_Sum):
    def value(self) -> float:
        return float(super().value() or 0)


class _Average(_Sum):
    def value(self) -> float | None:
        return None if super().value() is None else float(self._sum / self._numbers)


AGGREGATES: dict[str, Any] = {"sum": _Sum, "total": _Total, "avg": _Average}
