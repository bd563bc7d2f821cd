"""Downloads from the Hugging Face hub. `huggingface_hub` would restart an interrupted download."""

import asyncio
import hashlib
import os
import re
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import aiohttp

from bot.common.errors import SettingsError
from bot.common.retry import Retry

_REFUSALS = (401, 403, 404, 410, 451)
_NETWORK_ERRORS = (aiohttp.ClientError, TimeoutError)
_RETRY = Retry(first=1, tries=3)
_CHUNK_BYTES = 4 * 1024 * 1024
_LOOKUP_TIMEOUT = aiohttp.ClientTimeout(total=60, sock_connect=15)
# A mirror may fetch the whole file before it sends the first byte.
_DOWNLOAD_TIMEOUT = aiohttp.ClientTimeout(total=None, sock_connect=15, sock_read=300)


class HubRefused(Exception):
    """The hub answered, and will not give this file."""


@dataclass(frozen=True)
class HubFile:
    repo: str
    name: str
    size: int
    digest: str  # SHA-256 of a large file, git's SHA-1 of a small one; empty if a mirror gives neither

    def partial_path(self, folder: Path) -> Path:
        """Named after the content, so that the start of one version never gets the end of another."""
        return folder / f"{Path(self.name).name}.{self.digest[:16]}-{self.size}.part"

    def bytes_missing(self, folder: Path) -> int:
        partial = self.partial_path(folder)
        return self.size - (partial.stat().st_size if partial.exists() else 0)

    def shared_copy(self) -> Path | None:
        """The same content in Hugging Face's own cache, if another program has fetched it."""
        caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
        home = Path(os.environ.get("HF_HOME") or caches / "huggingface")
        cache = Path(os.environ.get("HF_HUB_CACHE") or home / "hub").expanduser()
        blob = cache / f"models--{self.repo.replace('/', '--')}" / "blobs" / self.digest
        return blob if blob.is_file() and blob.stat().st_size == self.size else None


class Hub:
    def __init__(self, session: aiohttp.ClientSession, endpoint: str) -> None:
        self._session = session
        self._endpoint = endpoint

    async def find(self, repo: str, name: str) -> HubFile:
        """Raises HubRefused, or SettingsError when the hub cannot be reached."""
        url = self._url(repo, name)
        with self._explain_failure():
            response = await self._session.head(url, timeout=_LOOKUP_TIMEOUT)
            # The redirect for a large file describes it. The one for a small file must be followed.
            if 300 <= response.status < 400 and "X-Linked-Size" not in response.headers:
                response = await self._session.head(url, timeout=_LOOKUP_TIMEOUT, allow_redirects=True)
            _check_status(response, repo, name)
        size = response.headers.get("X-Linked-Size") or response.headers.get("Content-Length", "")
        if not size.isdecimal():
            raise HubRefused(f"the hub gives no size for {repo}/{name}")
        etag = response.headers.get("X-Linked-Etag") or response.headers.get("ETag", "")
        digest = re.fullmatch(r'(?:W/)?"?([0-9a-f]{64}|[0-9a-f]{40})"?', etag)
        return HubFile(repo, name, int(size), digest[1] if digest else "")

    async def download(self, file: HubFile, folder: Path, on_bytes: Callable[[int], None]) -> Path:
        """Complete and verify the file's partial copy in `folder`. `on_bytes` hears how much is there."""
        path = file.partial_path(folder)
        path.touch()
        least_missing = file.size

        async def get_further() -> None:
            try:
                await self._fetch_rest(file, path, on_bytes)
            except _NETWORK_ERRORS:
                if file.bytes_missing(folder) >= least_missing:
                    raise

        with self._explain_failure():
            while (least_missing := min(least_missing, file.bytes_missing(folder))) > 0:
                await _RETRY.call(get_further, lambda error: isinstance(error, _NETWORK_ERRORS))
        if not await asyncio.to_thread(_is_intact, file, path):
            path.unlink()
            raise SettingsError(
                f"{file.name} arrived damaged and was discarded. Run again to download it anew."
            )
        return path

    async def _fetch_rest(self, file: HubFile, path: Path, on_bytes: Callable[[int], None]) -> None:
        have = path.stat().st_size  # noqa: ASYNC240
        headers = {"Range": f"bytes={have}-"} if have else {}
        url = self._url(file.repo, file.name)
        async with self._session.get(url, headers=headers, timeout=_DOWNLOAD_TIMEOUT) as response:
            _check_status(response, file.repo, file.name)
            if response.status != 206:
                have = 0
            with path.open("ab" if have else "wb") as output:
                async for chunk in response.content.iter_chunked(_CHUNK_BYTES):
                    await asyncio.to_thread(output.write, chunk)
                    have += len(chunk)
                    if have > file.size:
                        return
                    on_bytes(have)
        if have < file.size:
            raise aiohttp.ClientPayloadError("the file ended early")

    def _url(self, repo: str, name: str) -> str:
        return f"{self._endpoint}/{quote(repo)}/resolve/main/{quote(name)}"

    @contextmanager
    def _explain_failure(self) -> Iterator[None]:
        try:
            yield
        except _NETWORK_ERRORS as error:
            # The error's own text may hold a signed address.
            cause = (
                f"HTTP {error.status}"
                if isinstance(error, aiohttp.ClientResponseError)
                else type(error).__name__
            )
            raise SettingsError(
                f"The model hub could not be reached ({cause}). Check the connection and run again: "
                "the download resumes where it stopped. Or set HF_ENDPOINT to a mirror, "
                "or THREADHAND_BUILTIN_MODEL to a GGUF file."
            ) from error


@asynccontextmanager
async def open_hub() -> AsyncIterator[Hub]:
    headers = {"Accept-Encoding": "identity", "User-Agent": "threadhand"}
    if token := os.environ.get("HF_TOKEN", "").strip():
        headers["Authorization"] = f"Bearer {token}"  # aiohttp drops it on a redirect to another host
    async with aiohttp.ClientSession(headers=headers, trust_env=True, read_bufsize=_CHUNK_BYTES) as session:
        yield Hub(session, (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/"))


def _check_status(response: aiohttp.ClientResponse, repo: str, name: str) -> None:
    if response.status in _REFUSALS:
        raise HubRefused(f"the hub refused {repo}/{name} (HTTP {response.status})")
    response.raise_for_status()


def _is_intact(file: HubFile, path: Path) -> bool:
    if file.bytes_missing(path.parent):
        return False
    if not file.digest:
        return True
    digest = hashlib.sha256() if len(file.digest) == 64 else hashlib.sha1(b"blob %d\0" % file.size)
    with path.open("rb") as content:
        return hashlib.file_digest(content, lambda: digest).hexdigest() == file.digest
