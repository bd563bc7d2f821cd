"""Runs inside the sandbox, where it stands in for dateutil's class: models reach for that to add months."""

import datetime as _dt


class relativedelta:
    def __init__(
        self,
        *,
        years: int = 0,
        months: int = 0,
        weeks: float = 0,
        days: float = 0,
        hours: float = 0,
        minutes: float = 0,
        seconds: float = 0,
    ) -> None:
        self._months = round(12 * years + months)
        self._span = _dt.timedelta(weeks=weeks, days=days, hours=hours, minutes=minutes, seconds=seconds)

    def __radd__(self, start: _dt.date) -> _dt.date:
        return self._shift(start, 1)

    def __rsub__(self, start: _dt.date) -> _dt.date:
        return self._shift(start, -1)

    def _shift(self, start: _dt.date, sign: int) -> _dt.date:
        if self._span.seconds and not isinstance(start, _dt.datetime):
            start = _dt.datetime(start.year, start.month, start.day)
        year, month = divmod(start.year * 12 + start.month - 1 + sign * self._months, 12)
        last_day = 31 if month == 11 else (_dt.date(year, month + 2, 1) - _dt.timedelta(days=1)).day
        return start.replace(year=year, month=month + 1, day=min(start.day, last_day)) + sign * self._span
