"""Follows docs/platforms.md to the letter, in a copy of `adapters` that the command line finds first."""

import asyncio
import re
import shutil
import signal

import aiohttp
import pytest

from tests.fakes.model import Call, Say
from tests.fakes.platform import eventually
from tests.harness import ROOT, Replica, environment, threadhand

TOKEN = "a-long-random-word"


@pytest.fixture
def project(tmp_path):
    shutil.copytree(ROOT / "adapters", tmp_path / "adapters")
    (tmp_path / "adapters/toy").mkdir()
    *files, registration = re.findall(r"(?ms)^```python\n(.*?)^```", (ROOT / "docs/platforms.md").read_text())
    for code in files:
        (tmp_path / code.partition("\n")[0].removeprefix("# ")).write_text(code)
    registry = tmp_path / "adapters/__init__.py"
    registry.write_text(re.sub(r"PLATFORM_NAMES = .*\n", registration, registry.read_text()))
    return tmp_path


async def test_setup_and_doctor_know_the_new_platform(project, backends, model):
    model.script(Say("", calls=(Call("calculator", expression="1234 * 5678"),)))
    variables = environment(backends, {"TOY_TOKEN": TOKEN}, allowed_tools="date")
    setup, doctor = await asyncio.gather(
        threadhand("setup", "toy", variables=variables, folder=project),
        threadhand("doctor", variables=variables, folder=project),
    )
    assert "TOY_TOKEN" in setup.out
    assert "ok      Toy: it takes messages" in doctor.out


async def test_it_answers_and_no_other_platforms_sdk_is_loaded(project, backends, model):
    model.script(Say("It is 75."))
    for sdk in ("discord", "slack_sdk", "slack_bolt"):
        (project / f"{sdk}.py").write_text("raise ImportError('its platform is off')")
    bot = await Replica.start(environment(backends, {"TOY_TOKEN": TOKEN}), project)
    try:
        await eventually(lambda: '"started"' in bot.log, timeout=40)
        async with aiohttp.ClientSession(bot.url, headers={"Authorization": f"Bearer {TOKEN}"}) as session:

            async def replies_to(text, channel, ending):
                assert (await session.post(f"/toy/{channel}", data=text)).status == 200
                async with asyncio.timeout(30):
                    while ending not in "".join(
                        replies := await (await session.get(f"/toy/{channel}")).json()
                    ):
                        await asyncio.sleep(0.05)
                return replies

            assert await replies_to("What is 25% of 300?", "general", "75.") == ["It is 75."]
            assert len(await replies_to("/tools list", "other", "calculator")) == 1
            assert (await (await session.get("/readyz")).json())["toy"] is True
            assert (await session.get("/toy/general", headers={"Authorization": "Bearer no"})).status == 401
    finally:
        assert await bot.end(signal.SIGTERM) == 0, bot.log
