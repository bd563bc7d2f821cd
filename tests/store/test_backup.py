"""Backups of every type of key, of a store that changes meanwhile, and of files that cannot be used."""

import gzip
import random
import time

import pytest

from adapters.terminal.session import local_file
from bot.cli.backup import backup, restore
from bot.cli.environment import settings_from
from bot.common.errors import SettingsError, StoreUnavailable
from bot.store.backup import restoring
from bot.store.backup.archive import ArchiveReader, Piece, creating
from bot.store.redis.database import Database
from tests.fakes.redis_servers import RedisServer
from tests.harness import environment, running_core
from tests.terminal import terminal


@pytest.fixture
def settings(redis):
    return settings_from(environment({"REDIS_URL": redis.url}))


@pytest.fixture
def file(tmp_path):
    return tmp_path / "team.backup"


def contents(redis):
    readers = {
        b"string": lambda key: redis.command("GET", key),
        b"list": lambda key: redis.command("LRANGE", key, 0, -1),
        b"set": lambda key: sorted(redis.command("SMEMBERS", key)),
        b"hash": lambda key: dict(zip(*[iter(redis.command("HGETALL", key))] * 2, strict=True)),
        b"zset": lambda key: redis.command("ZRANGE", key, 0, -1, "WITHSCORES"),
        b"stream": lambda key: redis.command("XRANGE", key, "-", "+"),
    }
    return {
        key: (redis.command("PEXPIRETIME", key), readers[redis.command("TYPE", key)](key))
        for key in redis.command("KEYS", "*")
        if key != b"th:format"
    }


def fill(redis, size):
    randbytes = random.Random(size).randbytes
    words = [randbytes(9) for _ in range(size)]
    redis.command("SET", f"th:string:{size}", randbytes(size * 2000), "EX", 500)
    redis.command("RPUSH", f"th:list:{size}", b"", *words[1:])
    redis.command("SADD", f"th:{{a}}:set:{size}", *words)
    redis.command("HSET", f"th:hash:{size}", *(part for word in words for part in (word, word[::-1])))
    scores = ["inf", "-inf", *(number / 7 for number in range(size))]
    redis.command(
        "ZADD", f"th:zset:{size}", *(part for pair in zip(scores, words, strict=False) for part in pair)
    )
    script = "for i = 1, ARGV[1] do redis.call('XADD', KEYS[1], '5-' .. i, 'a', ARGV[2], 'a', i) end"
    redis.command("EVAL", script, 1, f"th:stream:{size}", size, words[0])
    redis.command("PEXPIRE", f"th:hash:{size}", 123_456)


async def test_every_type_comes_back_with_its_expiry_time(redis, settings, file):
    for size in (1, 500, 1700):
        fill(redis, size)
    redis.command("SET", "th:empty", "")
    before = contents(redis)
    redis.command("SET", "somebody-elses", "theirs")
    await backup(settings, file)
    redis.command("FLUSHALL")
    await restore(settings, file, resume=False)
    assert contents(redis) == before
    assert (file.stat().st_mode & 0o777, list(file.parent.iterdir())) == (0o600, [file])
    with file.open("rb") as saved:
        assert max(sum(map(len, piece.values)) for piece in ArchiveReader(saved).pieces()) == 1024 * 1024


async def test_what_expired_since_or_went_while_it_was_read_is_not_restored(redis, settings, file):
    now = round(time.time() * 1000)
    with creating(file, now) as archive:
        archive.write(
            [
                Piece("th:expired", "string", True, now - 1, [b"old"]),
                Piece("th:erased", "string", True, -1, [b"the first half"]),
                Piece("th:erased", "none", True, -2, []),
                *[Piece("th:scanned-twice", "list", True, -1, [b"once"])] * 2,
            ]
        )
    await restore(settings, file, resume=False)
    assert contents(redis) == {b"th:scanned-twice": (-1, [b"once"])}


async def test_any_cut_or_changed_byte_is_refused_or_harmless(redis, settings, file):
    fill(redis, 1)
    await backup(settings, file)
    whole = file.read_bytes()

    def read(content):
        file.write_bytes(content)
        with file.open("rb") as saved:
            return list(ArchiveReader(saved).pieces())

    pieces = read(whole)
    for position in [*range(40), *range(40, len(whole), 37), *range(len(whole) - 12, len(whole))]:
        with pytest.raises(SettingsError, match=r"damaged|not a file that"):
            read(whole[:position])
        changed = whole[:position] + bytes([whole[position] ^ 0x10]) + whole[position + 1 :]
        try:
            assert read(changed) == pieces  # gzip's header has a few bytes that mean nothing
        except SettingsError:
            continue


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda whole: whole[:-5], "damaged or cut short"),
        (lambda whole: gzip.compress(gzip.decompress(whole)[:-4]), "damaged or cut short"),
        (lambda whole: b"REDIS0011", "not a file that"),
        (lambda whole: gzip.compress(gzip.decompress(whole).replace(b"up 1 1", b"up 2 1", 1)), "newer"),
        (lambda whole: gzip.compress(gzip.decompress(whole).replace(b"up 1 1", b"up 1 2", 1)), "newer"),
    ],
)
async def test_nothing_is_written_from_a_bad_file(redis, settings, file, spoil, cause):
    fill(redis, 500)
    await backup(settings, file)
    redis.command("FLUSHALL")
    file.write_bytes(spoil(file.read_bytes()))
    with pytest.raises(SettingsError, match=cause):
        await restore(settings, file, resume=False)
    assert redis.command("DBSIZE") == 0


async def test_a_store_in_use_is_refused_but_an_idle_bots_is_not(backends, redis, settings, file):
    async with terminal(backends) as say:
        await say("/vars set team Otters")
        await backup(settings, file)
        before = contents(redis)
        with pytest.raises(SettingsError, match="already holds"):
            await restore(settings, file, resume=False)
        assert (contents(redis), redis.command("GET", "th:format")) == (before, b"1")
    redis.command("FLUSHALL")
    async with running_core(backends) as core, terminal(backends) as say:
        assert await core.services.store.takes_writes()
        assert "Otters" not in (await say("/vars list")).answer
        await restore(settings, file, resume=False)
        assert "Otters" in (await say("/vars list")).answer


async def test_an_interrupted_restore_keeps_bots_out_and_can_be_run_again(
    backends, redis, settings, file, monkeypatch
):
    fill(redis, 1700)
    before = contents(redis)
    await backup(settings, file)
    redis.command("FLUSHALL")
    redis.command("SET", "somebody-elses", "theirs")

    async def fail(*_, **__):
        raise StoreUnavailable("Redis went away")

    with monkeypatch.context() as patch:
        patch.setattr(restoring, "repair", fail)
        with pytest.raises(StoreUnavailable, match="run the same restore again"):
            await restore(settings, file, resume=False)
    with pytest.raises(SettingsError, match="has not finished"):
        async with running_core(backends):
            pass
    await restore(settings, file, resume=False)
    assert contents(redis) == before | {b"somebody-elses": (-1, b"theirs")}
    async with running_core(backends):
        pass


async def test_a_store_too_small_says_so(redis, settings, file, tmp_path):
    fill(redis, 1700)
    await backup(settings, file)
    with (
        RedisServer(tmp_path / "small", options=("--maxmemory", "2mb")) as small,
        pytest.raises(StoreUnavailable, match="Give it more memory"),
    ):
        await restore(settings_from(environment({"REDIS_URL": small.url})), file, resume=False)


async def test_a_failed_backup_leaves_the_earlier_one(redis, settings, file, monkeypatch):
    await backup(settings, file)
    earlier, layouts = file.read_bytes(), iter([{}, {(0, 9): "another node"}])

    async def layout(_):
        return next(layouts)

    fill(redis, 1)
    monkeypatch.setattr(Database, "layout", layout)
    with pytest.raises(StoreUnavailable, match="slots moved"):
        await backup(settings, file)
    assert (file.read_bytes(), list(file.parent.iterdir())) == (earlier, [file])


@pytest.mark.parametrize("copied_first", [":settings", ":tags", ":item:", ":quota:files", ":rooms"])
async def test_changes_during_a_backup_leave_a_store_that_works(
    backends, redis, model, settings, file, tmp_path, monkeypatch, copied_first
):
    """Some keys are copied, then a document is swapped and memory is erased and added, then the rest."""
    model.respond = lambda _: "Noted."
    rota = tmp_path / "rota.md"
    async with terminal(backends) as say, terminal(backends, channel="new") as say_elsewhere:

        async def add_rota(day):
            rota.write_text(f"The pager rota changes on {day}.")
            assert (await say("/docs add", [local_file(str(rota))])).status == "answered"

        await add_rota("Monday")
        await say("The old secret is quince")
        scan, changed = Database.scan, []

        async def scan_around_changes(database, pattern):
            if not changed:
                changed.append(True)
                early = [key async for keys in scan(database, pattern) for key in keys if copied_first in key]
                yield early
                await add_rota("Friday")
                await say("/memory forget quince")
                await say("The new secret is medlar")
                await say_elsewhere("The third secret is sloe")
                async for keys in scan(database, pattern):
                    yield [key for key in keys if key not in early]
            else:
                async for keys in scan(database, pattern):
                    yield keys

        with monkeypatch.context() as patch:
            patch.setattr(Database, "scan", scan_around_changes)
            await backup(settings, file)
    redis.command("FLUSHALL")
    await restore(settings, file, resume=False)

    day = "Monday" if copied_first == ":settings" else "Friday"
    async with terminal(backends) as say:
        assert day in (await say("/run docs pager rota")).answer
        kept = [key for key in redis.command("KEYS", "*:blob:*") if redis.command("TTL", key) == -1]
        assert len(kept) == 1
        [files], [used] = redis.command("KEYS", "*:quota:files"), redis.command("KEYS", "*:quota:used")
        sizes = [int(entry.split()[0]) for entry in redis.command("HVALS", files)]
        assert int(redis.command("HGET", used, "*")) == sum(sizes)
        await say("/forget me")
    assert [key for kind in ("item:*", "index", "tags") for key in redis.command("KEYS", f"*:{kind}")] == []
