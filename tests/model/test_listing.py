"""Where a model's window and prices come from."""

from contextlib import AsyncExitStack

import pytest

from bot.config import Settings
from bot.model.catalog import Catalog
from bot.model.listing import ask_server
from bot.model.tokens import output_limit
from tests.fakes.model import FakeModel, HttpError
from tests.model.support import connected


@pytest.mark.parametrize("field", ["max_model_len", "context_length", "context_window", "max_context_length"])
async def test_the_server_is_asked_and_the_operator_wins(field):
    listed = {field: 40_000, "pricing": {"prompt": "0.000002", "completion": "0.00001"}}
    async with connected(listed=listed) as rig:
        for model in (rig.model, await rig.endpoint.model("fake-model:nitro")):
            assert (model.context_tokens, model.window_is_guess) == (40_000, False)
            assert model.cost(1000, 100) == pytest.approx(0.003)
        own = await rig.endpoint.model("fake-model", context_tokens=6000)
        assert [output_limit(own, 400, wanted) for wanted in (4000, 8192)] == [4000, 5500]


@pytest.mark.parametrize(
    "listed", [{}, {"context_length": "big", "pricing": {"prompt": "-1", "completion": "-1"}}]
)
async def test_a_guess_limits_no_output_and_gives_way_to_a_refusal(listed):
    async with connected(listed=listed) as rig:
        assert (rig.model.window_is_guess, rig.model.cost(1, 1)) == (True, None)
        assert output_limit(rig.model, 400, 8192) == 8192
        await rig.failure(HttpError(400, "The prompt is longer than the maximum model length of 3000."))
        assert (rig.model.context_tokens, rig.model.window_is_guess) == (3000, False)


async def test_a_server_that_was_not_ready_is_asked_after_its_first_answer():
    async with connected(listed=HttpError(503, "Loading model")) as rig:
        assert rig.model.window_is_guess
        rig.server.listed = {"max_model_len": 40_000}
        await rig.ask("Hi")
        assert rig.model.context_tokens == 40_000


@pytest.mark.parametrize(
    ("base", "documents"),
    [
        ("host/v1beta/openai/", {("host/v1beta/models/m", "x-goog-api-key"): {"inputTokenLimit": 5000}}),
        (
            "host/v1",
            {
                ("host/v1/models", "Authorization"): {"data": [{"id": "a.gguf", "owned_by": "llamacpp"}]},
                ("host/props", "Authorization"): {"default_generation_settings": {"n_ctx": 5000}},
            },
        ),
    ],
)
async def test_servers_that_say_it_elsewhere(base, documents):
    async def fetch(*request):
        return documents[request]

    assert (await ask_server(fetch, base, "m")).context_tokens == 5000


@pytest.mark.parametrize(("own", "window"), [(None, 50_000), (20_000, 20_000)])
async def test_the_fallback_takes_the_operators_figures(own, window):
    async with FakeModel(other_models=["spare"]) as server, AsyncExitStack() as stack:
        figures = {"fallback_context_tokens": own, "fallback_price_input": 2, "fallback_price_output": 10}
        settings = Settings(**server.env(), fallback_model="spare", context_tokens=50_000, **figures)
        spare = await Catalog(settings, stack).fallback()
        assert (spare.context_tokens, spare.cost(1000, 100)) == (window, 0.003)
