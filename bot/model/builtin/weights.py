"""Finds the model's GGUF file, downloading or converting it the first time."""

import asyncio
import re
import shutil
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from bot.common.errors import SettingsError
from bot.model.builtin.child import ChildFailed, run_child
from bot.model.builtin.hub import Hub, HubFile, HubRefused, open_hub
from bot.model.builtin.progress import progress, readable_size, say

READY_MADE_REPO = "ggml-org/SmolLM3-3B-GGUF"
READY_MADE_FILE = "SmolLM3-Q4_K_M.gguf"
PUBLISHER_REPO = "HuggingFaceTB/SmolLM3-3B"
PUBLISHER_FILES = (
    "config.json",
    "tokenizer.json",
    "model-00001-of-00002.safetensors",
    "model-00002-of-00002.safetensors",
)

_HUB_FILE = re.compile(r"(\w[\w.-]*/\w[\w.-]*)/((?:\w[\w.+-]*/)*\w[\w.+-]*\.gguf)", re.ASCII)
_CONVERTED_SHARE = 0.55  # of the publisher's bytes, at most
_ACCEPTED = "Give the path of a GGUF file, or a hub file as owner/repo/file.gguf, or unset it."


async def obtain_weights(choice: str | None, cache: Path) -> Path:
    """`choice` is THREADHAND_BUILTIN_MODEL. A file that is already here costs no network."""
    if choice is None:
        target = cache / "SmolLM3-3B.gguf"
    elif local := _local_file(choice):
        return local
    elif _HUB_FILE.fullmatch(choice):
        target = cache / choice
    else:
        raise SettingsError(f"THREADHAND_BUILTIN_MODEL: there is no file {choice!r}. {_ACCEPTED}")

    if not target.exists():
        async with _sole_writer(target):
            if not target.exists():
                await _fetch(choice, target)
    return target


def _local_file(choice: str) -> Path | None:
    try:
        path = Path(choice).expanduser()
        return path.absolute() if path.is_file() else None
    except (OSError, RuntimeError):  # too long a name, or an unknown ~user
        return None


@asynccontextmanager
async def _sole_writer(target: Path) -> AsyncIterator[None]:
    import filelock

    target.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.AsyncFileLock(target.with_suffix(".lock"))
    try:
        await lock.acquire(blocking=False)
    except filelock.Timeout:
        say("Another Threadhand process is fetching the built-in model. Waiting for it.")
        await lock.acquire(poll_interval=0.2)
    try:
        yield
    finally:
        await lock.release()


async def _fetch(choice: str | None, target: Path) -> None:
    """Work in a folder beside the target, which appears only when it is whole."""
    scratch = target.with_suffix(".download")
    scratch.mkdir(exist_ok=True)
    async with open_hub() as hub:
        if choice is None:
            finished = await _fetch_default(hub, scratch)
        else:
            owner, repo, name = choice.split("/", 2)
            try:
                finished = await _fetch_gguf(hub, f"{owner}/{repo}", name, scratch)
            except HubRefused as refusal:
                raise SettingsError(
                    f"THREADHAND_BUILTIN_MODEL: there is no such file here, and {refusal}. {_ACCEPTED} "
                    "A private or gated repository needs HF_TOKEN."
                ) from None
    finished.replace(target)
    await asyncio.to_thread(shutil.rmtree, scratch)
    say(f"The model is kept in {target}")


async def _fetch_default(hub: Hub, scratch: Path) -> Path:
    say("First use of the built-in model, SmolLM3-3B (Apache-2.0).")
    try:
        return await _fetch_gguf(hub, READY_MADE_REPO, READY_MADE_FILE, scratch)
    except HubRefused as refusal:
        say(f"Converting the publisher's weights instead, since {refusal}.")
    try:
        files = [await hub.find(PUBLISHER_REPO, name) for name in PUBLISHER_FILES]
        paths = {file.name: path for file in files if (path := file.shared_copy())}
        wanted = [file for file in files if file.name not in paths]
        converted = scratch / "converted.part"
        converted.unlink(missing_ok=True)
        _require_space(scratch, wanted, extra=int(sum(file.size for file in files) * _CONVERTED_SHARE))
        if wanted:
            paths |= await _download(hub, wanted, scratch)
    except HubRefused as refusal:
        raise SettingsError(
            f"The built-in model cannot be downloaded: {refusal}. Check HF_ENDPOINT and HF_TOKEN, "
            "or set THREADHAND_BUILTIN_MODEL to a GGUF file."
        ) from None
    await _convert(paths, converted)
    return converted


async def _fetch_gguf(hub: Hub, repo: str, name: str, scratch: Path) -> Path:
    file = await hub.find(repo, name)
    _require_space(scratch, [file])
    return (await _download(hub, [file], scratch))[name]


async def _download(hub: Hub, files: Sequence[HubFile], scratch: Path) -> dict[str, Path]:
    total = sum(file.size for file in files)
    missing = sum(file.bytes_missing(scratch) for file in files)
    resuming = f", resuming with {readable_size(missing)} to go" if missing < total else ""
    say(f"Downloading {readable_size(total)} from {files[0].repo}{resuming}.")
    paths: dict[str, Path] = {}
    with progress("Downloading") as show:

        def on_bytes(have: int) -> None:
            show((sum(file.size for file in files if file.name in paths) + have) / total)

        for file in files:
            paths[file.name] = await hub.download(file, scratch, on_bytes)
    return paths


async def _convert(sources: dict[str, Path], converted: Path) -> None:
    job = {"sources": {name: str(path) for name, path in sources.items()}, "target": str(converted)}
    try:
        with progress("Converting") as show:
            show(0)
            async with run_child("bot.model.builtin.convert", job) as converter:
                async for fraction in converter.reports():
                    show(fraction)
    except BaseException as error:
        converted.unlink(missing_ok=True)  # noqa: ASYNC240
        if not isinstance(error, ChildFailed):
            raise
        raise SettingsError(
            "The built-in model could not be converted. Run again, or set THREADHAND_BUILTIN_MODEL "
            f"to a GGUF file. The converter ended with {error}"
        ) from None


def _require_space(scratch: Path, files: Sequence[HubFile], extra: int = 0) -> None:
    needed = sum(file.bytes_missing(scratch) for file in files) + extra
    free = shutil.disk_usage(scratch).free
    if needed > free:
        raise SettingsError(
            f"The built-in model needs {readable_size(needed)} of disk space in {scratch.parent}, and "
            f"{readable_size(free)} is free. Make room, or set XDG_CACHE_HOME to a folder on another disk."
        )
