import asyncio
import random

import pytest

from bot.search.cache import IndexCache
from bot.search.index import Entry, Hit, Index, fuse
from bot.search.terms import excerpt, language_of

TEXTS = {
    "en": "The invoices are approved by the finance team on Fridays.",
    "de": "Die Verträge werden von der Geschäftsführung geprüft und in den Häusern verwahrt.",
    "zh": "员工每年有二十五天年假，可以带猫上班。",
    "th": "พนักงานมีวันหยุดพักร้อน",
    "mixed": "请使用VPN连接staging服务器",
}


def filler(count):
    pick = random.Random(1)
    return [
        Entry(f"f{n}", " ".join(f"w{pick.randrange(300)}" for _ in range(40)), None) for n in range(count)
    ]


@pytest.fixture(params=[0, 600], ids=["scanned", "committed"])
async def index(request):
    index = Index()
    await index.update([*(Entry(name, text, name) for name, text in TEXTS.items()), *filler(request.param)])
    return index


async def test_each_language_is_found_by_a_short_query(index):
    queries = {
        "Who approves an invoice?": "en",
        "Vertrag": "de",
        "Haus": "de",
        "年假有多少天？": "zh",
        "猫": "zh",
        "วันหยุด": "th",
        "ｖｐｎ": "mixed",
        'finance" OR (terms:* -': "en",
    }
    assert {query: index.search(query, 1)[0].item for query in queries} == queries
    assert index.search("what is the", 5) == index.search("", 5) == []


@pytest.mark.parametrize(
    "spellings", [("long-term", "longterm"), ("E-Mail", "email"), ("follow\u2011up", "followups")]
)
async def test_a_word_is_found_with_and_without_its_hyphen(index, spellings):
    for written, asked in (spellings, reversed(spellings)):
        text = f"The {written} rule"
        await index.update([Entry("rule", text, "rule")])
        assert [hit.item for hit in index.search(asked, 5)] == ["rule"]
        assert index.coverage(asked, text) == 1


async def test_a_removed_or_replaced_entry_is_not_found(index):
    await index.update([Entry("de", "Parking is free", "new")], removed=["en"])
    assert index.search("invoices Verträge", 5) == []
    assert [hit.item for hit in index.search("parking", 5)] == ["new"]
    await index.update(removed=[name for name in index.ids if name != "zh"])
    assert [hit.id for hit in index.search("w1 w2 年假", 5)] == ["zh"]


async def test_coverage_is_the_share_of_the_query_that_a_text_holds(index):
    assert index.coverage("Who approves invoices?", TEXTS["en"]) == 1
    assert 0 < index.coverage("Who won the football finance cup?", TEXTS["en"]) < 0.3


async def test_an_entry_scores_the_same_before_and_after_its_commit():
    index, entries = Index(), filler(600)
    await index.update(entries)
    await index.update([Entry("copy", entries[0].text, None)])
    first, second = index.search(entries[0].text, 2)
    assert {first.id, second.id} == {"f0", "copy"}
    assert first.score == pytest.approx(second.score, rel=0.01)


async def test_the_cache_is_bounded_and_one_audience_holds_up_no_other():
    cache = IndexCache(size=10_000)
    async with cache.open("busy"), asyncio.timeout(5):
        for name in "abc":
            async with cache.open(name) as index:
                await index.update([Entry("1", "text", None, item_bytes=4000)])
    for name, kept in (("c", True), ("a", False)):
        async with cache.open(name) as index:
            assert bool(index.ids) is kept


@pytest.mark.parametrize(
    ("text", "language"),
    [
        *(
            (text, "english")
            for text in ("door", "Door code is 4711", "war room", "Red Hat", "come over", "")
        ),
        ("Wo liegt der Vertrag?", "german"),
        ("Договор лежит в сейфе", "russian"),
    ],
)
def test_a_word_that_is_a_stop_word_elsewhere_does_not_change_the_language(text, language):
    assert language_of(text) == language


def test_an_excerpt_holds_the_match():
    text = "Nothing here. " * 100 + "The boiler was serviced in May. " + "Nor here. " * 100
    assert "boiler was serviced in May" in excerpt(text, "when was the boiler serviced", 200)


def test_fusing_prefers_what_both_rankings_hold():
    a, b, c = (Hit(name, None, 1) for name in "abc")
    assert fuse([a, b], [c, b])[0].id == "b"


async def test_a_small_index_does_not_push_out_one_that_is_larger_than_the_cache():
    cache = IndexCache(size=10_000)
    for name, size in (("documents", 50_000), ("memory", 100)):
        async with cache.open(name) as index:
            await index.update([Entry("1", "text", None, item_bytes=size)])
    async with cache.open("documents") as index:
        assert list(index.ids) == ["1"]
