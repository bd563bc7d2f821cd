"""Chooses among the messages that were read, and writes them out for the model or for a person."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from bot.agent.prompt import cut
from bot.common.redaction import clean
from bot.common.threads import checkpoint
from bot.common.wording import one_line
from bot.history import History, Post
from bot.messages import Source
from bot.reply.markdown import escape_markdown
from bot.search.terms import language_of, query_words, terms

MESSAGE_CHARACTERS = 4000
_SOURCES = 5


@dataclass(frozen=True, eq=False)
class Line:
    post: Post
    when: str  # in the asker's zone
    text: str
    mark: str  # why it is here, if that needs saying

    @property
    def author(self) -> str:
        return one_line(self.post.remark.author.label, 60)

    def for_model(self, *, link: bool = False) -> str:
        # Quoted, so that a message's later lines cannot pose as other people's messages.
        text = "\n  > ".join(self.text.splitlines())
        line = f"{'  ↳ ' * self.post.is_reply}[{self.when}{self.mark}] {self.author}: {text}"
        return f"{line} {self.post.url}" if link else line

    def for_person(self) -> str:
        said = escape_markdown(f"{self.author}{self.mark}: {' '.join(self.text.split())}")
        return f"- {'↳ ' * self.post.is_reply}[{self.when}](<{self.post.url}>) {said}"


def choose(history: History, query: str, zone: ZoneInfo) -> tuple[list[Line], int]:
    """The lines in order of time, with each thread together, and how many messages were searched."""
    posts = [p for p in history.posts.values() if history.since <= p.remark.at <= history.until]
    chosen = {post.remark.id: post for post in (_matching(posts, query) if query else posts)}
    latest = {post.thread: post.remark.at for post in sorted(chosen.values(), key=lambda p: p.remark.at)}
    parents = {id: history.posts[id] for id in latest if id in history.posts}

    def line(post: Post) -> Line:
        checkpoint()
        remark = post.remark
        text = " ".join([remark.text, *(f"[attached {one_line(file.name, 100)}]" for file in remark.files)])
        mark = ", linked" if remark.id == history.linked else "" if remark.id in chosen else ", for context"
        return Line(post, local(remark.at, zone), cut(clean(text).strip(), MESSAGE_CHARACTERS), mark)

    # By its first message, unless it began before the span.
    place = latest | {id: post.remark.at for id, post in parents.items() if id in chosen}
    ordered = sorted((parents | chosen).values(), key=lambda p: (place[p.thread], p.thread, p.remark.at))
    return [line(post) for post in ordered], len(posts)


def _matching(posts: Sequence[Post], query: str) -> list[Post]:
    """Those with at least half as many of the query's words as the best one, and the replies to them."""
    languages = [language_of(post.remark.text) for post in posts]
    words, scores = query_words(query, set(languages)), {}
    for post, language in zip(posts, languages, strict=True):
        checkpoint()
        remark = post.remark
        text = " ".join([remark.author.label, remark.text, *(file.name for file in remark.files)])
        held = set(terms(text, language))
        shared = sum(not word.isdisjoint(held) for word in words)
        scores[remark.id] = shared if words else int(query.casefold() in text.casefold())
    least = max(max(scores.values(), default=0) / 2, 1)
    return [post for post in posts if max(scores[post.remark.id], scores.get(post.thread, 0)) >= least]


def sources(lines: Sequence[Line]) -> list[Source]:
    """The linked message, then those with most replies, then the latest."""
    sizes = Counter(line.post.thread for line in lines)
    ranked = sorted(
        lines,
        key=lambda line: (line.mark == ", linked", sizes[line.post.remark.id], line.post.remark.at),
        reverse=True,
    )
    return [Source(title=f"{line.author}, {line.when}", url=line.post.url) for line in ranked[:_SOURCES]]


def local(seconds: float, zone: ZoneInfo) -> str:
    return f"{datetime.fromtimestamp(seconds, zone):%Y-%m-%d %H:%M}"
