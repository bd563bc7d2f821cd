"""Finds time zones and countries by the names that people use, in the tz database's own tables."""

import difflib
import re
import unicodedata
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache
from importlib import resources
from zoneinfo import ZoneInfo

from bot.tool import ToolError

# An abbreviation stands for its region's clock: people write EST all year round.
_ZONE_NAMES = {
    "UTC": "z, gmt, zulu",
    "America/New_York": "et, est, edt, eastern, nyc, new york city, washington dc, boston, miami, atlanta, "
    "philadelphia, florida",
    "America/Chicago": "ct, cst, cdt, central, houston, dallas, austin, minneapolis, texas",
    "America/Denver": "mt, mst, mdt, mountain, salt lake city, colorado",
    "America/Los_Angeles": "pt, pst, pdt, pacific, la, sf, san francisco, seattle, san diego, las vegas, "
    "california",
    "America/Anchorage": "akst, akdt, alaska",
    "America/Halifax": "adt, atlantic",
    "America/Toronto": "ottawa",
    "America/Edmonton": "calgary",
    "America/Sao_Paulo": "brt, rio de janeiro, brasilia",
    "Europe/London": "bst, british, england, scotland, wales, edinburgh, manchester",
    "Europe/Lisbon": "wet, west",
    "Europe/Berlin": "cet, cest, central european, munich, frankfurt, hamburg, cologne",
    "Europe/Madrid": "barcelona, spain",
    "Europe/Rome": "milan",
    "Europe/Zurich": "geneva, bern",
    "Europe/Athens": "eet, eest, eastern european",
    "Europe/Kyiv": "ukraine",
    "Europe/Moscow": "msk",
    "Africa/Johannesburg": "sast, cape town",
    "Africa/Lagos": "wat",
    "Africa/Nairobi": "eat",
    "Asia/Dubai": "abu dhabi",
    "Asia/Karachi": "pkt, islamabad, lahore",
    "Asia/Kolkata": "ist, delhi, new delhi, mumbai, bangalore, bengaluru, chennai, pune",
    "Asia/Shanghai": "china, beijing, shenzhen, guangzhou",
    "Asia/Ho_Chi_Minh": "hanoi, ho chi minh city",
    "Asia/Hong_Kong": "hkt",
    "Asia/Singapore": "sgt",
    "Asia/Seoul": "kst",
    "Asia/Tokyo": "jst, osaka, kyoto",
    "Australia/Sydney": "aest, aedt, aet, australian eastern",
    "Australia/Adelaide": "acst, acdt",
    "Australia/Perth": "awst",
    "Pacific/Auckland": "nzst, nzdt, new zealand, wellington",
    "Pacific/Honolulu": "hst",
}
_COUNTRY_NAMES = {
    "US": "usa, america, united states of america",
    "GB": "uk, united kingdom, britain, great britain",
    "GB-ENG": "england",
    "GB-SCT": "scotland",
    "GB-WLS": "wales",
    "GB-NIR": "northern ireland",
    "KR": "south korea, korea",
    "AE": "uae",
    "CZ": "czechia",
    "NL": "holland",
    "TR": "turkey, turkiye",
}
_NOT_CITIES = ("/Christmas", "/Easter")  # islands, whose names more often mean the holidays
_OFFSET = re.compile(r"(?:utc|gmt)? ?([+-])(\d\d?)(?::?([0-5]\d))?", re.ASCII)


def find_zone(name: str) -> tzinfo | None:
    key = _key(name)
    if (offset := _OFFSET.fullmatch(key)) and int(offset[2]) <= 14:
        distance = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-distance if offset[1] == "-" else distance)
    key = re.sub(r"(?: standard| daylight(?: savings?)?| summer)? time(?: ?zone)?$", "", key)
    if key in _zones():
        return ZoneInfo(_zones()[key])
    if len(key) > 2 or key in ("uk", "us"):
        return _zone_of_country(key) or _zone_of_city(key)
    return None


def require_zone(name: str) -> tzinfo:
    if zone := find_zone(name):
        return zone
    close = difflib.get_close_matches(_key(name), _zones(), n=1, cutoff=0.8)
    example = _zones()[close[0]] if close else "Europe/Paris"
    raise ToolError(
        f"Unknown time zone '{name}'. Use an IANA name such as {example}, or an offset such as UTC+2."
    )


def stated_fold(at: datetime, zone_name: str) -> int | None:
    """Which side of a change of the clocks a name such as PST or "Eastern Daylight Time" means."""
    key, sides = _key(zone_name), [at.replace(fold=fold) for fold in (0, 1)]
    if season := re.search(r" (standard|daylight|summer) ", key):
        standard, summer = sorted(sides, key=lambda side: side.utcoffset() or timedelta())
        return (standard if season[1] == "standard" else summer).fold
    named = [side.fold for side in sides if side.tzname() == key.upper()]
    return named[0] if len(named) == 1 else None


def find_region(name: str) -> tuple[str, str | None]:
    """A country's ISO code, and the state or province if one is named: "US-CA", "Bavaria, Germany"."""
    key, countries = _key(name), _countries()
    if key in countries:
        country, _, part = countries[key].partition("-")
        return country, part or None
    part, _, country = key.rpartition(", ")
    if not part:
        country, _, part = key.partition("-")
    if country not in countries:
        raise ToolError(f"Unknown country '{name}'. Use a name or a code, such as Germany, US or US-CA.")
    return countries[country][:2], part


def country_of(zone: tzinfo) -> str | None:
    return next((row[0] for row in _table("zone.tab") if row[2] == str(zone)), None)


def _zone_of_country(key: str) -> tzinfo | None:
    code = _countries().get(key, "")[:2]
    zones = [ZoneInfo(row[2]) for row in _table("zone.tab") if row[0] == code]
    seasons = [datetime(datetime.now().year, month, 1) for month in (1, 7)]
    if len({tuple(zone.utcoffset(season) for season in seasons) for zone in zones}) > 1:
        raise ToolError(f"'{key}' has several time zones. Name a city, or a zone such as {zones[0]}.")
    return zones[0] if zones else None


def _zone_of_city(key: str) -> tzinfo | None:
    """Takes "Paris, France" and "Austin, Texas", and does not mistake "Paris, Texas" for either."""
    city, _, place = key.partition(", ")
    if not place or city not in _zones():
        return None
    zone = ZoneInfo(_zones()[city])
    agrees = _zones().get(place) == zone.key or _countries().get(place, "")[:2] == country_of(zone)
    return zone if agrees else None


@cache
def _zones() -> dict[str, str]:
    names = resources.files("tzdata").joinpath("zones").read_text().split()
    # Current names come last, and so win over old ones.
    cities = [*names, *(row[2] for row in _table("zone.tab"))]
    return (
        {_key(name.rpartition("/")[2]): name for name in cities if not name.endswith(_NOT_CITIES)}
        | {_key(name): name for name in names}
        | _by_name(_ZONE_NAMES)
    )


@cache
def _countries() -> dict[str, str]:
    return {_key(name): row[0] for row in _table("iso3166.tab") for name in row} | _by_name(_COUNTRY_NAMES)


@cache
def _table(name: str) -> list[list[str]]:
    text = resources.files("tzdata").joinpath(f"zoneinfo/{name}").read_text(encoding="utf-8")
    return [line.split("\t") for line in text.splitlines() if not line.startswith("#")]


def _by_name(names: dict[str, str]) -> dict[str, str]:
    return {name: value for value, listed in names.items() for name in listed.split(", ")}


def _key(name: str) -> str:
    letters = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    key = letters.lower().replace("_", " ").replace(".", "").replace("−", "-").replace("&", "and")
    return " ".join(key.split()).removeprefix("the ")
