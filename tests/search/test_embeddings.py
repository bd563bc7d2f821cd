import pytest
from aiohttp import web

from tests.fakes.embeddings import FakeEmbeddings
from tests.fakes.model import Say
from tests.search.support import VACATION, add_handbook, titles
from tests.terminal import terminal


@pytest.fixture
async def embeddings():
    async with FakeEmbeddings() as server:
        yield server


async def test_they_find_other_words_are_metered_and_outlive_a_new_model(backends, embeddings, model):
    async with terminal(backends, embeddings.env()) as say:
        await add_handbook(say)
        assert titles(await say("/run docs notebook"))[0] == "handbook.md › Laptops"
        assert f"| {embeddings.tokens:,} |" in (await say("/usage")).answer
        model.script("Hello.", Say("28 days.", usage=(100, 5)))
        before = embeddings.tokens
        await say("Hello!")
        assert embeddings.tokens == before
        assert (await say(VACATION)).usage.input_tokens == 100 + embeddings.tokens - before > 100
    async with terminal(backends, embeddings.env(), embedding_model="other-embedding") as say:
        assert "No results" in (await say("/run docs notebook")).answer
        assert titles(await say("/run docs stolen")) == ["handbook.md › Laptops"]
        assert "words alone" in (await say("/docs show handbook.md")).answer


@pytest.mark.parametrize(
    "broken", [lambda: web.Response(status=503), lambda: web.json_response({"data": [{"embedding": []}]})]
)
async def test_a_failing_server_fails_neither_an_add_nor_a_search(backends, embeddings, broken):
    embeddings.broken = broken
    async with terminal(backends, embeddings.env()) as say:
        added = await add_handbook(say)
        assert (added.status, "words alone" in added.answer) == ("answered", True)
        assert "4410" in (await say("/run docs stolen")).answer


async def test_they_stay_within_the_budget(backends, embeddings):
    async with terminal(backends, embeddings.env()) as say:
        await say("/budget set 50 tokens day")
        await add_handbook(say)  # uses it up
        added = await add_handbook(say)
        assert (added.status, "budget" in added.answer, len(embeddings.inputs)) == ("answered", True, 1)


async def test_a_folder_is_embedded_once_for_all_replicas(backends, embeddings, tmp_path):
    (tmp_path / "it").mkdir()
    (tmp_path / "it/it.md").write_text("A laptop lasts three years.")
    (tmp_path / "bot.toml").write_text('[docs.it]\npath = "it"\n')
    for _ in range(2):
        async with terminal(backends, embeddings.env(), config=tmp_path / "bot.toml") as say:
            assert "three years" in (await say("/run docs notebook")).answer
    assert [texts for texts in embeddings.inputs if texts != ["notebook"]] == [
        ["[it.md]\nA laptop lasts three years."]
    ]
