"""What comes of a request."""

from dataclasses import dataclass


class FetchFailed(Exception):
    """Why, in our own words. A library's or a server's words may quote an address with a key in it."""


@dataclass(frozen=True, kw_only=True)
class Response:
    url: str
    status: int
    body: bytes = b""  # decompressed, and read only on success
    media_type: str = ""
    charset: str | None = None
    location: str = ""
    retry_after: str = ""
