"""Everything about tools that the core is handed from outside. The core itself knows no particular tool."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from bot.common.documents import Reading
from bot.messages import Attachment
from bot.tool import Tool


@dataclass(frozen=True)
class Definition:
    """A tool that an admin defined from chat, as stored."""

    name: str
    kind: str  # also the group of commands that manages it
    fields: Mapping[str, Any]
    content_id: str  # names its content, if it has any
    load_content: Callable[[], Awaitable[bytes]]


class DocumentReader(Protocol):
    async def __call__(self, name: str, data: bytes, *, content_type: str = "") -> Reading:
        """Raises ToolError."""


@dataclass(frozen=True)
class Toolkit:
    tools: Callable[[], Sequence[Tool]]  # the operator's, at this moment: servers come and go
    build: Callable[[Definition], Tool]
    read_attachment: Callable[[str, bytes], Awaitable[tuple[Attachment, bytes]]]  # raises ToolError
    read_documents: DocumentReader
    fetch: Callable[[str], Awaitable[tuple[str, str, bytes]]]  # where a link led, its type and its body
    folders: Mapping[str, Path]  # the operator's documents
    problems: Callable[[], Sequence[str]] = tuple  # with the operator's files and servers
    variables: Mapping[str, str] = field(default_factory=dict)  # the operator's defaults
