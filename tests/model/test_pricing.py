import pytest

from bot.config import DEFAULT_MODEL
from bot.model.client import OPENAI_URL
from bot.model.pricing import Listing, TokenCounts, guess_window, look_up
from tests.fakes.model import Say


async def test_the_default_model_is_listed_and_its_ceiling_covers_cache_writes(chat, monkeypatch):
    listing = look_up(OPENAI_URL, DEFAULT_MODEL)
    monkeypatch.setattr("bot.model.client.look_up", lambda url, name: listing)
    model, tariff = await chat.endpoint.model(DEFAULT_MODEL), listing.tariff
    read, plain, written = (tariff(TokenCounts(2000, 10, *cache)) for cache in [(2000, 0), (0, 0), (0, 2000)])
    assert 0 < read < plain < written == model.cost(2000, 10)
    assert model.context_tokens > 100_000
    chat.model = model
    chat.server.models.append(DEFAULT_MODEL)
    assert (await chat.ask(Say("Hi", usage=(2000, 10), cached_tokens=2000))).usage.cost_usd == read


@pytest.mark.parametrize(
    ("url", "name", "window"),
    [
        ("http://localhost:8000/v1", DEFAULT_MODEL, 8192),
        ("https://llm.example.org/v1", DEFAULT_MODEL, 8192),
        ("http://ollama:11434/v1", "deepseek-r1", 4096),
        (OPENAI_URL, "not-made-yet", 8192),
    ],
)
def test_an_unlisted_model_has_no_price_and_a_cautious_window(url, name, window):
    assert (look_up(url, name), guess_window(url)) == (Listing(), window)


def test_a_region_or_a_route_is_the_same_model():
    assert look_up("https://us.api.openai.com/v1", DEFAULT_MODEL).tariff
    assert look_up("https://openrouter.ai/api/v1", "openai/gpt-4o:floor").tariff


def test_a_router_is_not_free():
    assert look_up("https://openrouter.ai/api/v1", "openrouter/auto").tariff is None


@pytest.mark.parametrize(
    ("usage", "counts"),
    [
        ({"in": 9, "out": 2, "in_details": {"cached_tokens": 4, "cache_write_tokens": 3}}, (9, 2, 4, 3)),
        ({"in": 9, "out": 2, "prompt_cache_hit_tokens": 99}, (9, 2, 9, 0)),
        ({"in": 9, "out": -2, "in_details": None}, (9, 0, 0, 0)),
        ({"in": 0, "out": 0}, None),
    ],
)
def test_reported_counts(usage, counts):
    assert TokenCounts.reported(usage, "in", "out") == (counts and TokenCounts(*counts))
