"""One person's files and programs leave room for everyone else's."""

import asyncio
import base64
import random

from bot.common.fair_queue import FILES
from tests.contract.support import ask, reply_with
from tests.fakes.model import prompt_text
from tests.fakes.platform import eventually

# Stored as about 0.6 MB.
LARGE = base64.encodebytes(random.Random(1).randbytes(600_000))


async def test_a_flood_of_files_is_not_downloaded_ahead_and_delays_nobody_else(chat, bot, model, monkeypatch):
    model.respond = lambda _: "Seen."
    surface, stalled = bot.surfaces[chat.name], []
    download = surface.download

    async def stall_large_files(incoming, file, max_bytes):
        if file.name.startswith("large"):
            stalled.append(file.name)
            await asyncio.Event().wait()
        return await download(incoming, file, max_bytes)

    monkeypatch.setattr(surface, "download", stall_large_files)
    flood = {
        f"large{n}.txt": await chat.say("Read", channel=f"c{n}", files={f"large{n}.txt": b"Large"})
        for n in range(FILES.slots + 1)
    }
    await eventually(lambda: len(stalled) >= FILES.each)
    await ask(chat, "Read", user="bob", files={"small.txt": b"Lunch is at noon."})
    assert "Lunch is at noon." in prompt_text(model.requests[0])
    assert len(stalled) == FILES.each

    await chat.press(await reply_with(chat, flood[stalled[0]], button="Stop"), "Stop")
    await eventually(lambda: len(stalled) == FILES.each + 1, what="the stopped turn's slot to pass on")
    await bot.pool.drain(0)


async def test_a_file_past_a_quota_is_named_and_erasing_makes_room(chat, start, model, redis):
    model.respond = lambda _: "Seen."
    files = {"log.txt": LARGE}
    async with start(person_files_mb=1, workspace_files_mb=2):
        assert (await ask(chat, "Read", files=files)).text == "Seen."
        refused = await ask(chat, "Read", channel="random", files=files)
        assert "`log.txt`: your files would pass the quota of 1 MB for one person" in refused.text
        await chat.command("forget me", user="alice")
        assert not redis.command("KEYS", "*:quota:*")
        assert (await ask(chat, "Read", channel="random", files=files)).text == "Seen."

        table = {"codes.csv": b"code\n" + LARGE}
        assert "is added" in (await chat.command("data add", name="one", files=table)).text
        assert "is added" in (await chat.command("data add", name="two", files=table)).text
        assert "its quota of 2 MB" in (await chat.command("data add", name="three", files=table)).text
        await chat.command("memory clear", channel="random")
        assert "is added" in (await chat.command("data add", name="three", files=table)).text
