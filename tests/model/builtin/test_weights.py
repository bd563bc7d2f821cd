import asyncio
import random
import shutil
from types import SimpleNamespace

import pytest

from bot.common.errors import SettingsError
from bot.common.retry import Retry
from bot.model.builtin import hub as hub_module
from bot.model.builtin.weights import PUBLISHER_REPO, READY_MADE_FILE, READY_MADE_REPO, obtain_weights
from tests.fakes.platform import eventually
from tests.model.builtin.tiny_model import publisher_files

CONTENT = random.Random(0).randbytes(300_000)


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(hub_module, "_RETRY", Retry(first=0, tries=3))


@pytest.fixture
def ready_made(hub):
    hub.publish(READY_MADE_REPO, {READY_MADE_FILE: CONTENT})


@pytest.fixture
def publisher(hub):
    hub.publish(PUBLISHER_REPO, publisher_files())


def files_in(cache):
    return sorted(path.name for path in cache.rglob("*") if path.is_file() and path.suffix != ".lock")


async def cancel(task):
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


async def interrupt_download(hub, cache):
    hub.stall_after = 100_000
    task = asyncio.create_task(obtain_weights(None, cache))
    await eventually(lambda: any(path.stat().st_size > 50_000 for path in cache.rglob("*.part")))
    await cancel(task)
    hub.stall_after = None


async def test_download_is_announced_and_then_needs_no_network(hub, cache, ready_made, capsys):
    path = await obtain_weights(None, cache)
    output = capsys.readouterr()
    assert path.read_bytes() == CONTENT
    assert f"0.3 MB from {READY_MADE_REPO}" in output.err and "100%" in output.err
    assert output.out == ""
    assert files_in(cache) == [path.name]

    requests = hub.requests
    assert await obtain_weights(None, cache) == path
    assert hub.requests == requests
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("honours_ranges", [True, False])
async def test_interrupted_download_resumes(hub, cache, ready_made, honours_ranges):
    await interrupt_download(hub, cache)
    assert not list(cache.glob("*.gguf"))
    hub.honours_ranges = honours_ranges
    assert (await obtain_weights(None, cache)).read_bytes() == CONTENT
    assert (hub.downloads[-1][1] > 50_000) == honours_ranges


async def test_file_that_changed_meanwhile_starts_again(hub, cache, ready_made):
    await interrupt_download(hub, cache)
    hub.publish(READY_MADE_REPO, {READY_MADE_FILE: CONTENT[::-1]})
    assert (await obtain_weights(None, cache)).read_bytes() == CONTENT[::-1]


async def test_connection_that_keeps_breaking_still_finishes(hub, cache, ready_made):
    hub.cut_after = 60_000
    assert (await obtain_weights(None, cache)).read_bytes() == CONTENT
    assert len(hub.downloads) >= 5


@pytest.mark.parametrize(("cut_after", "honours_ranges"), [(0, True), (60_000, False)])
async def test_download_that_gets_nowhere_gives_up(hub, cache, ready_made, cut_after, honours_ranges):
    hub.cut_after, hub.honours_ranges = cut_after, honours_ranges
    with pytest.raises(SettingsError, match="resumes where it stopped"):
        await obtain_weights(None, cache)


async def test_damaged_download_is_discarded(hub, cache, ready_made):
    hub.damages = True
    with pytest.raises(SettingsError, match="damaged"):
        await obtain_weights(None, cache)
    assert files_in(cache) == []


async def test_two_starts_at_once_download_once(hub, cache, ready_made, capsys):
    first, second = await asyncio.gather(obtain_weights(None, cache), obtain_weights(None, cache))
    assert first == second and first.read_bytes() == CONTENT
    assert len(hub.downloads) == 1
    assert "Waiting" in capsys.readouterr().err


async def test_refusal_falls_back_to_converting(cache, publisher, tiny_gguf, capsys):
    path = await obtain_weights(None, cache)
    assert path.read_bytes() == tiny_gguf.read_bytes()
    assert files_in(cache) == [path.name]
    assert "Converting: 100%" in capsys.readouterr().err


async def test_hugging_face_cache_is_reused_and_left_alone(hub, cache, publisher):
    blobs = cache.parent / "huggingface/hub/models--HuggingFaceTB--SmolLM3-3B/blobs"
    blobs.mkdir(parents=True)
    for file, content in hub.files.items():
        (blobs / hub.digest(file)).write_bytes(content)
    assert (await obtain_weights(None, cache)).exists()
    assert hub.downloads == []
    assert len(files_in(blobs)) == len(hub.files)


async def test_cancelled_conversion_leaves_only_its_sources(hub, cache, publisher, children, tiny_gguf):
    task = asyncio.create_task(obtain_weights(None, cache))
    await eventually(children)
    await cancel(task)
    assert children() == []
    assert len(files_in(cache)) == len(hub.files)

    hub.downloads.clear()
    assert (await obtain_weights(None, cache)).read_bytes() == tiny_gguf.read_bytes()
    assert hub.downloads == []


async def test_failed_conversion_names_the_cause(hub, cache, publisher):
    hub.publish(PUBLISHER_REPO, {"config.json": b"{}"})
    with pytest.raises(SettingsError, match=r"(?s)could not be converted.*hidden_size"):
        await obtain_weights(None, cache)
    assert not list(cache.glob("*.gguf"))


async def test_hub_that_has_neither(cache):
    with pytest.raises(SettingsError, match=r"refused.*HF_ENDPOINT"):
        await obtain_weights(None, cache)


async def test_unreachable_hub(cache, monkeypatch):
    server = await asyncio.start_server(lambda reader, writer: writer.close(), "127.0.0.1", 0)
    async with server:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}")
        with pytest.raises(SettingsError, match="could not be reached"):
            await obtain_weights(None, cache)


async def test_full_disk_is_noticed_before_downloading(hub, cache, ready_made, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=100_000))
    with pytest.raises(SettingsError, match=r"needs 0\.3 MB.*0\.1 MB is free"):
        await obtain_weights(None, cache)
    assert hub.downloads == []


async def test_private_hub_file_needs_the_token(hub, cache, monkeypatch):
    hub.publish("acme/models", {"small/q4.gguf": CONTENT})
    hub.token = "hf_secret"
    with pytest.raises(SettingsError, match=r"THREADHAND_BUILTIN_MODEL.*HF_TOKEN"):
        await obtain_weights("acme/models/small/q4.gguf", cache)
    monkeypatch.setenv("HF_TOKEN", hub.token)
    assert (await obtain_weights("acme/models/small/q4.gguf", cache)).read_bytes() == CONTENT


@pytest.mark.parametrize(
    "choice",
    ["missing.gguf", "/no/such/file.gguf", "owner/repo", "a/b/../../c.gguf", "~nobody-at-all/a", "x" * 5000],
)
async def test_bad_choice_is_refused_without_asking_the_hub(hub, cache, choice):
    with pytest.raises(SettingsError, match=r"THREADHAND_BUILTIN_MODEL.*owner/repo/file\.gguf"):
        await obtain_weights(choice, cache)
    assert hub.requests == 0
