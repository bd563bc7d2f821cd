"""How each web service answers, and what it refuses."""

import difflib
import html
import json
import re
import time
import zlib
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from urllib.parse import quote
from zoneinfo import ZoneInfo

from aiohttp import web

from tests.fakes.web_corpus import search

LISTEN_KEY = "listen-key-for-tests"
SERPAPI_KEY = "serpapi-key-for-tests"
BRAVE_KEY = "brave-key-for-tests"


@dataclass
class Content:
    articles: list
    shows: list
    episodes: list
    web_results: list
    places: list
    brave_window: int = 0  # seconds for each search, on a plan that sets a pace
    brave_free_at: float = 0


def _number(text, lowest, highest):
    return int(text) if text.isdecimal() and lowest <= int(text) <= highest else None


def _id(title):
    return zlib.crc32(title.encode())


def wikipedia(request, content):
    query, language = request.query, request.match_info["language"]
    if not re.match(r"(?!python|curl|aiohttp)\S+/\S+ \(.+\)", request.headers.get("User-Agent", ""), re.I):
        return web.Response(status=403, text="Please set a user-agent and respect our robot policy.")
    if query.get("format") != "json":
        return web.Response(text="<html>MediaWiki API result</html>", content_type="text/html")
    words = query.get("gsrsearch") or query.get("srsearch") or ""
    if query.get("action") != "query" or not (words or query.get("titles")):
        return web.json_response({"error": {"code": "missingparam", "info": "A parameter must be set."}})
    if len(words) > 300:
        return web.json_response({"error": {"code": "cirrussearch-query-too-long", "info": "Too long."}})

    articles = [article for article in content.articles if article.language == language]
    hits = search(words, articles, lambda article: f"{article.intro} {article.body}")
    if query.get("list") == "search":
        close = difflib.get_close_matches(words.lower(), [a.title.lower() for a in articles], 1, 0.8)
        info = {"searchinfo": {"suggestion": close[0]}} if close and not hits else {}
        found = [{"ns": 0, "title": hit.title} for hit in hits[: int(query.get("srlimit", 10))]]
        return web.json_response({"batchcomplete": True, "query": {**info, "search": found}})

    if query.get("generator") == "search":
        hits = hits[: int(query.get("gsrlimit", 10))]
        pages = [_wikipedia_page(hit, query) | {"index": rank} for rank, hit in enumerate(hits, 1)]
        pages.reverse()  # the real order is not the rank either
        if "exintro" not in query:
            for page in pages[1:]:
                page.pop("extract", None)
    else:
        pages = [_wikipedia_page(a, query) for a in articles if a.title == query["titles"]]
        pages = pages or [{"ns": 0, "title": query["titles"], "missing": True}]
    if pages and query.get("formatversion") != "2":
        pages = {str(page.get("pageid", -1)): page for page in pages}
    return web.json_response({"batchcomplete": True} | ({"query": {"pages": pages}} if pages else {}))


def _wikipedia_page(article, query):
    page = {"pageid": _id(article.title), "ns": 0, "title": article.title}
    properties = query.get("prop", "").split("|")
    if "extracts" in properties:
        text = article.intro if "exintro" in query else f"{article.intro}\n\n\n{article.body}".strip()
        page["extract"] = text if "explaintext" in query else f"<p>{html.escape(text)}</p>"
    if "info" in properties and query.get("inprop") == "url":
        name = quote(article.title.replace(" ", "_"), safe="(),")
        page["fullurl"] = f"https://{article.language}.wikipedia.org/wiki/{name}"
    if "pageprops" in properties and article.disambiguation:
        page["pageprops"] = {"disambiguation": ""}
    return page


def _podcasts(words, items):
    return search(words, items, lambda item: f"{item.description} {getattr(item, 'show', '')}")


def itunes(request, content):
    query = request.query
    limit = _number(query.get("limit", "50"), 1, 200)
    entity = query.get("entity", "podcast")
    valid = query.get("media") == "podcast" and entity in ("podcast", "podcastEpisode")
    if not (valid and limit and re.fullmatch("(?!UK)[A-Z]{2}", query.get("country", "US").upper())):
        return web.json_response({"errorMessage": "Invalid value(s) for key(s)"}, status=400)
    items, describe = (
        (content.shows, _apple_show) if entity == "podcast" else (content.episodes, _apple_episode)
    )
    results = [describe(item) for item in _podcasts(query.get("term", ""), items)[:limit]]
    body = "\n\n\n" + json.dumps({"resultCount": len(results), "results": results})
    return web.Response(text=body, content_type="text/javascript")


def _apple_show(show):
    return {
        "kind": "podcast",
        "artistName": show.publisher,
        "collectionName": show.title,
        "trackName": show.title,
        "collectionViewUrl": show.url or f"https://podcasts.apple.com/us/podcast/id{_id(show.title)}",
        "trackCount": show.episodes,
        "primaryGenreName": show.genre,
        "genres": [show.genre],
    }


def _apple_episode(episode):
    show_url = f"https://podcasts.apple.com/us/podcast/id{_id(episode.show)}"
    return {
        "kind": "podcast-episode",
        "trackName": episode.title,
        "collectionName": episode.show,
        "description": episode.description,
        "releaseDate": f"{episode.date}T06:00:00Z",
        "trackTimeMillis": episode.minutes * 60_000,
        "collectionViewUrl": show_url,
        "trackViewUrl": episode.url or f"{show_url}?i={_id(episode.title)}",
        "genres": [{"name": "Education", "id": "1304"}],
    }


def listennotes(request, content):
    query = request.query
    if request.headers.get("X-ListenAPI-Key") != LISTEN_KEY:
        return web.json_response({}, status=401)
    size, kind = _number(query.get("page_size", "10"), 1, 10), query.get("type", "episode")
    if not (query.get("q") and size and kind in ("episode", "podcast")):
        return web.json_response({}, status=400)
    results = []
    for item in _podcasts(query["q"], content.shows if kind == "podcast" else content.episodes)[:size]:
        result = {
            "title_original": item.title,
            "description_original": f"<p>{html.escape(item.description)}</p>",
            "listennotes_url": item.url or f"https://www.listennotes.com/{kind[0]}/{_id(item.title):x}/",
        }
        if kind == "podcast":
            result |= {"publisher_original": item.publisher, "total_episodes": item.episodes}
        else:
            result |= {
                "podcast": {"title_original": item.show},
                "audio_length_sec": item.minutes * 60,
                "pub_date_ms": int(datetime.fromisoformat(item.date).replace(tzinfo=UTC).timestamp() * 1000),
            }
        results.append(result)
    return web.json_response({"count": len(results), "total": len(results), "results": results})


def _web_results(request, content):
    return search(request.query["q"], content.web_results, lambda result: result.snippet)


def serpapi(request, content):
    if request.query.get("api_key") != SERPAPI_KEY:
        return web.json_response({"error": "Invalid API key."}, status=401)
    if not request.query.get("q") or request.query.get("engine", "google") not in ("google", "google_light"):
        return web.json_response({"error": "Missing query `q` parameter."}, status=400)
    body = {"search_metadata": {"status": "Success"}}
    if not (hits := _web_results(request, content)):
        return web.json_response(body | {"error": "Google hasn't returned any results for this query."})
    body["organic_results"] = [{"title": hit.title, "link": hit.url, "snippet": hit.snippet} for hit in hits]
    if (best := hits[0]).answer:
        body["answer_box"] = {
            "type": "organic_result",
            "title": best.title,
            "answer": best.answer,
            "link": best.url,
        }
    return web.json_response(body)


def brave(request, content):
    if request.headers.get("X-Subscription-Token") != BRAVE_KEY:
        return web.json_response({"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}, status=422)
    headers = {}
    if window := content.brave_window:
        headers = {"X-RateLimit-Limit": "1, 0", "X-RateLimit-Remaining": "0, 0"}
        headers["X-RateLimit-Reset"] = f"{window}, 1419704"
        if time.monotonic() < content.brave_free_at:
            return web.json_response({"error": {"code": "RATE_LIMITED"}}, status=429, headers=headers)
        content.brave_free_at = time.monotonic() + window
    count = _number(request.query.get("count", "20"), 1, 20)
    if not (count and request.query.get("q")):
        return web.json_response({"error": {"code": "VALIDATION"}}, status=422)
    results = [
        {"title": hit.title, "url": hit.url, "description": html.escape(hit.snippet)}
        for hit in _web_results(request, content)[:count]
    ]
    body = {"type": "search"} | ({"web": {"results": results}} if results else {})
    return web.json_response(body, headers=headers)


def searxng(request, content):
    if not request.headers.get("Accept-Language") or "text/html" not in request.headers.get("Accept", ""):
        return web.Response(status=429, text="Too Many Requests")  # its limiter
    if request.query.get("format") != "json":
        return web.Response(text="<html>Results</html>", content_type="text/html")
    if not request.query.get("q"):
        return web.json_response({"error": "No query"}, status=400)
    hits = _web_results(request, content)
    return web.json_response(
        {
            "results": [
                {"title": hit.title, "url": hit.url, "content": hit.snippet, "publishedDate": None}
                for hit in hits
            ],
            "answers": [{"answer": hit.answer, "url": hit.url} for hit in hits[:1] if hit.answer],
            "infoboxes": [],
            "unresponsive_engines": [],
        }
    )


def _open_meteo_error(reason):
    return web.json_response({"error": True, "reason": reason}, status=400)


def geocoding(request, content):
    count = _number(request.query.get("count", "10"), 1, 100)
    if "name" not in request.query or not count:
        return _open_meteo_error("Give a name, and a count between 1 and 100.")
    name, _, qualifier = (part.strip() for part in request.query["name"].casefold().partition(","))
    language = request.query.get("language", "en")
    results = [
        {
            "name": place.name_in(language),
            "population": place.population,
            "latitude": place.latitude,
            "longitude": place.longitude,
            "timezone": place.timezone,
            "country": place.country,
            "country_code": place.country_code,
            "admin1": place.region,
        }
        for place in content.places
        for known in [place.name_in(language).casefold()]
        if (known.startswith(name) if len(name) > 2 else known == name)
        and qualifier in ("", place.region.casefold(), place.country.casefold(), place.country_code.lower())
    ]
    return web.json_response({"generationtime_ms": 0.5} | ({"results": results[:count]} if results else {}))


def weather(request, content):
    query = request.query
    position = (query.get("latitude"), query.get("longitude"))
    place = next((p for p in content.places if (str(p.latitude), str(p.longitude)) == position), None)
    count = _number(query.get("forecast_days", "7"), 1, 16)
    degrees = {"celsius": lambda c: c, "fahrenheit": lambda c: round(c * 1.8 + 32, 1)}
    convert = degrees.get(query.get("temperature_unit", "celsius"))
    wind = {"kmh": 16.1, "mph": 10.0}.get(query.get("wind_speed_unit", "kmh"))
    if not (place and count and convert and wind):
        return _open_meteo_error("Invalid position, forecast_days or unit.")

    zone = place.timezone if query.get("timezone") == "auto" else "GMT"
    now = datetime.now(ZoneInfo(zone))
    days = [place.days[ahead % len(place.days)] for ahead in range(count)]
    values = {
        "current": {
            "time": f"{now:%Y-%m-%dT%H}:00",
            "temperature_2m": convert(days[0].high - 1),
            "apparent_temperature": convert(days[0].high - 3),
            "relative_humidity_2m": 70,
            "wind_speed_10m": wind,
            "weather_code": days[0].code,
        },
        "daily": {
            "time": [str(now.date() + timedelta(ahead)) for ahead in range(count)],
            "weather_code": [day.code for day in days],
            "temperature_2m_min": [convert(day.low) for day in days],
            "temperature_2m_max": [convert(day.high) for day in days],
            "precipitation_probability_max": [day.rain_chance for day in days],
        },
    }
    body = {"timezone": zone, "utc_offset_seconds": int(now.utcoffset().total_seconds())}
    for block in values.keys() & query.keys():
        names = ["time", *query[block].split(",")]
        if not values[block].keys() >= set(names):
            return _open_meteo_error(f"Cannot initialize a {block} variable from an invalid value.")
        body[block] = {name: values[block][name] for name in names}
    return web.json_response(body)
