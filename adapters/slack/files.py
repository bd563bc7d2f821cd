"""Files to and from Slack."""

import json
import re
from contextlib import suppress
from urllib.parse import urljoin

import aiohttp
from yarl import URL

from adapters.slack.api import NETWORK_ERRORS, Api, Json, SlackError
from adapters.slack.content import is_canvas, is_clip, read_file, whole_transcript
from bot.common.errors import Refused
from bot.common.retry import Retry
from bot.common.text import decode
from bot.messages import Conversation, File, FileRef

_TRANSFER = aiohttp.ClientTimeout(total=120, sock_connect=15, sock_read=30)
# Enterprise Grid redirects from the first to the second.
_FILE_HOSTS = (("https", "files.slack.com", 443), ("https", "files-origin.slack.com", 443))
_MOST_REDIRECTS = 3
_SHARING_SECONDS = 3  # a file shows a moment after its upload ends, so an earlier look would miss it
_NO_ACCESS = "Slack would not hand the file over. The app probably lacks the files:read scope."
_TRANSCRIBING = Retry(first=0.5, longest=3, seconds=20)
_CUE_TIMES = re.compile(r"\AWEBVTT.*\n|^(?:\d+\r?\n)?[\d:.]+ --> .*\n", re.MULTILINE)


class _NotTranscribedYet(Refused):
    pass


def may_see_token(url: str, api_url: str) -> bool:
    """Only Slack's file hosts and the API's own may: a file's address comes from outside."""
    try:
        target, api = URL(url), URL(api_url)
        origin = (target.scheme, target.host, target.port)
    except ValueError:
        return False
    return "@" not in target.raw_authority and origin in (*_FILE_HOSTS, (api.scheme, api.host, api.port))


async def download(api: Api, file: FileRef, max_bytes: int) -> bytes:
    if file.size > max_bytes:
        raise _too_big(max_bytes)
    try:
        if file.url:
            return await _fetch(api, file, max_bytes)
        return await _TRANSCRIBING.call(
            lambda: _fetch_by_id(api, file.id, max_bytes), lambda error: isinstance(error, _NotTranscribedYet)
        )
    except SlackError as error:
        reason = f"Slack would not hand the file over ({error.code})."
        raise Refused(_NO_ACCESS if error.code == "missing_scope" else reason) from None
    except NETWORK_ERRORS:
        raise Refused("The download from Slack failed. Please attach the file again.") from None


async def with_name(api: Api, file: FileRef) -> FileRef:
    """A Slack Connect file comes as a stub. If Slack will not describe it, its download says why."""
    if file.name == file.id:
        with suppress(SlackError):
            return read_file((await api.query("files.info", file=file.id))["file"])
    return file


async def _fetch_by_id(api: Api, file_id: str, max_bytes: int) -> bytes:
    """Of a clip, its transcript."""
    file = (await api.query("files.info", file=file_id))["file"]
    if is_canvas(file):  # files.info has just shown that the app may read files, so HTML is no sign-in page
        canvas = FileRef(
            id=file_id, name="canvas", url=file.get("url_private") or file.get("url_private_download") or ""
        )
        return await _fetch(api, canvas, max_bytes, is_html=True)
    if not is_clip(file):
        return await _fetch(api, read_file(file), max_bytes)
    if transcript := whole_transcript(file):
        return transcript.encode()
    if (file.get("transcription") or {}).get("status") == "processing":
        raise _NotTranscribedYet("Slack is still transcribing the clip. Ask again once its transcript shows.")
    if not file.get("vtt"):
        raise Refused("Slack has no transcript of the clip, and I can't listen. Please type it.")
    captions = await _fetch(api, FileRef(id=file_id, name="captions", url=file["vtt"]), max_bytes)
    lines = _CUE_TIMES.sub("", decode(captions).text).splitlines()
    return "\n".join(filter(None, lines)).encode()


async def _fetch(api: Api, file: FileRef, max_bytes: int, *, is_html: bool = False) -> bytes:
    if not may_see_token(url := file.url, api.client.base_url):
        raise Refused("The file is not stored in Slack. Upload the file itself.")
    headers = {"Authorization": f"Bearer {api.client.token}"}
    for _ in range(_MOST_REDIRECTS + 1):
        async with api.session.get(
            url, headers=headers, allow_redirects=False, proxy=api.client.proxy, timeout=_TRANSFER
        ) as response:
            if "Location" not in response.headers:
                return await _read(response, file, max_bytes, is_html)
            url = urljoin(url, response.headers["Location"])
        if not may_see_token(url, api.client.base_url):
            break  # to the workspace's sign-in page
    raise Refused(_NO_ACCESS)


async def _read(response: aiohttp.ClientResponse, file: FileRef, max_bytes: int, is_html: bool) -> bytes:
    if response.status in (401, 403):
        raise Refused(_NO_ACCESS)
    if response.status != 200:
        raise Refused(f"Slack would not hand the file over (HTTP {response.status}).")
    content = bytearray()
    async for chunk in response.content.iter_any():
        content += chunk
        if len(content) > max_bytes:
            raise _too_big(max_bytes)
    # The sign-in page comes with status 200. A real HTML file has the size that Slack announced.
    if response.content_type == "text/html" and len(content) != file.size and not is_html:
        raise Refused(_NO_ACCESS)
    return bytes(content)


def _too_big(max_bytes: int) -> Refused:
    return Refused(f"The file is over the limit of {max_bytes / 2**20:.3g} MB.")


def _content(file: File) -> bytes:
    return file.content or b"\n"  # Slack refuses an empty file


async def is_copy(api: Api, shared: Json, file: File) -> bool:
    """An upload can carry no metadata, so it is known by its title and its bytes."""
    content, found = _content(file), read_file(shared)
    if (shared.get("title"), found.size) != (file.name, len(content)):
        return False
    try:
        return await download(api, found, len(content)) == content
    except Refused:  # then its title and size must do
        return True


async def upload(api: Api, where: Conversation, file: File) -> None:
    content = _content(file)
    alt_text = file.description if file.media_type.startswith("image/") else ""
    slot = await api.query(
        "files.getUploadURLExternal", filename=file.name, length=len(content), alt_txt=alt_text or None
    )
    try:
        async with api.session.post(
            slot["upload_url"], data=content, proxy=api.client.proxy, timeout=_TRANSFER
        ) as response:
            response.raise_for_status()
    except NETWORK_ERRORS as error:
        raise SlackError("retry", "upload", type(error).__name__) from None
    try:
        await api.query(
            "files.completeUploadExternal",
            files=json.dumps([{"id": slot["file_id"], "title": file.name}]),
            channel_id=where.channel,
            thread_ts=where.thread or None,
        )
    except SlackError as error:
        error.retry_after = error.retry_after or _SHARING_SECONDS
        raise
