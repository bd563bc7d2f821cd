"""The `podcasts` tool: shows or episodes, from Listen Notes when its key is set, otherwise from Apple."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AliasChoices, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from bot.config import Settings
from bot.messages import Source
from bot.tool import Tool, ToolContext, ToolResult, tool
from tools.web.client import WebClient
from tools.web.fields import MOST_RESULTS, Arguments, Options, Query, ResultCount
from tools.web.results import Hit, listing, no_results, one_line, without_markup
from tools.web.service import Data, Service

DESCRIPTION_CHARACTERS = 140
LISTEN_NOTES_CREDIT = Source(title="Powered by Listen Notes", url="https://www.listennotes.com/")

# Both services match keywords, so these words of the request would have to appear in the result.
_PREAMBLE = re.compile(r"^(?:podcast )?(?:podcast|show|episode)s? (?:about|on|for|with) ", re.IGNORECASE)

Kind = Literal["shows", "episodes"]


def _kind(value: Any) -> Any:
    word = str(value).lower()
    if "episode" in word:
        return "episodes"
    return "shows" if "show" in word or "podcast" in word else value


def _country(code: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{2}", code):
        raise ValueError("give a two-letter country code, such as US, GB or FR")
    return code.upper().replace("UK", "GB")


class PodcastArguments(Arguments):
    query: Query = Field(description="Topic")
    kind: Annotated[Kind, BeforeValidator(_kind)] | None = Field(
        None, validation_alias=AliasChoices("kind", "type")
    )
    count: int | None = Field(None, ge=0, validation_alias=AliasChoices("count", "limit", "results"))


class PodcastOptions(Options):
    country: Annotated[str, AfterValidator(_country)] = Field(
        "US", description="The country whose Apple catalogue is searched, as two letters: US, GB, FR"
    )
    results: ResultCount = Field(3, description="How many results when the asker names no number, 1 to 10")


class _AppleItem(Data):
    model_config = ConfigDict(alias_generator=to_camel)

    collection_name: str = ""
    collection_view_url: str = ""
    artist_name: str = ""
    primary_genre_name: str = ""
    track_count: int = 0
    track_name: str = ""
    track_view_url: str = ""
    track_time_millis: float = 0
    release_date: str = ""
    description: str = ""

    def show(self) -> Hit:
        details = (_by(self.artist_name), self.primary_genre_name, _episodes(self.track_count))
        return Hit(self.collection_name, self.collection_view_url, details=details)

    def episode(self) -> Hit:
        details = (self.collection_name, self.release_date[:10], _minutes(self.track_time_millis / 1000))
        return Hit(self.track_name, self.track_view_url, _blurb(self.description), details)


class _AppleReply(Data):
    results: list[_AppleItem]


class _ListenNotesItem(Data):
    title_original: str = ""
    description_original: str = ""
    listennotes_url: str = ""
    publisher_original: str = ""
    total_episodes: int = 0
    audio_length_sec: float = 0
    pub_date_ms: int = 0
    podcast: "_ListenNotesItem | None" = None

    def hit(self) -> Hit:
        if self.podcast:
            details = [self.podcast.title_original, _day(self.pub_date_ms), _minutes(self.audio_length_sec)]
        else:
            details = [_by(self.publisher_original), _episodes(self.total_episodes)]
        title = without_markup(self.title_original)
        return Hit(title, self.listennotes_url, _blurb(self.description_original), details)


class _ListenNotesReply(Data):
    results: list[_ListenNotesItem]


def podcasts_tool(settings: Settings, client: WebClient) -> Tool:
    advice = {400: "check this tool's country option"}
    apple = Service(client, "Apple Podcasts", cache_seconds=600, limit_status=403, advice=advice)
    # Its terms ask for a credit, and forbid caching or storing what it returns.
    headers = {"X-ListenAPI-Key": key.get_secret_value()} if (key := settings.listen_api_key) else {}
    listen_notes = Service(client, "Listen Notes", headers=headers, advice={401: "check LISTEN_API_KEY"})

    async def ask_apple(query: str, kind: Kind, count: int, country: str) -> ToolResult:
        entity = "podcast" if kind == "shows" else "podcastEpisode"
        search = {"term": query, "media": "podcast", "entity": entity, "country": country}
        reply = await apple.get(_AppleReply, settings.itunes_url, **search, limit=count)
        hits = [item.show() if kind == "shows" else item.episode() for item in reply.results[:count]]
        return listing(hits) if hits else no_results(query, f"among {kind} on Apple Podcasts")

    async def ask_listen_notes(query: str, kind: Kind, count: int) -> ToolResult:
        search = {"q": query, "type": "podcast" if kind == "shows" else "episode"}
        reply = await listen_notes.get(_ListenNotesReply, settings.listennotes_url, **search, page_size=count)
        if not reply.results:
            return no_results(query, f"among {kind} on Listen Notes")
        found = listing([item.hit() for item in reply.results[:count]])
        text = f"{found.text}\n\n{LISTEN_NOTES_CREDIT.title}"
        # The credit leads, so that it survives wherever a long list of sources is cut.
        return ToolResult(text, (LISTEN_NOTES_CREDIT, *found.sources), storable=False)

    @tool(options=PodcastOptions)
    async def podcasts(arguments: PodcastArguments, context: ToolContext) -> ToolResult:
        """Find podcast shows or episodes."""
        kind = arguments.kind or ("episodes" if "episode" in arguments.query.lower() else "shows")
        query = _PREAMBLE.sub("", arguments.query)
        count = min(arguments.count or context.options.results, MOST_RESULTS)
        if key:
            return await ask_listen_notes(query, kind, count)
        return await ask_apple(query, kind, count, context.options.country)

    return podcasts


def _blurb(description: str) -> str:
    return one_line(without_markup(description), DESCRIPTION_CHARACTERS)


def _by(publisher: str) -> str:
    return f"by {publisher}" if publisher else ""


def _episodes(count: int) -> str:
    return f"{count} episode{'s' * (count != 1)}" if count else ""


def _minutes(seconds: float) -> str:
    return f"{max(1, seconds / 60):.0f} min" if seconds > 0 else ""


def _day(milliseconds: int) -> str:
    try:
        moment = datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=milliseconds)
    except OverflowError:
        return ""
    return moment.date().isoformat() if milliseconds else ""
