import asyncio
import signal
from contextlib import ExitStack

import pytest
from redis.asyncio.connection import SSLConnection

from bot.common.errors import SettingsError, StoreUnavailable
from bot.common.redaction import redact
from bot.config import Settings
from bot.store.redis import database
from bot.store.redis.client import open_database
from tests.fakes.platform import eventually
from tests.fakes.redis_servers import RedisCluster, RedisSentinel, RedisServer, TlsUnsupported, free_port
from tests.terminal import terminal

COUNT = "return redis.call('INCR', KEYS[1] .. ':undeclared')"


def connect(url):
    return open_database(Settings(redis_url=url))


async def once_available(call):
    async with asyncio.timeout(20):
        while True:
            try:
                return await call()
            except StoreUnavailable:
                await asyncio.sleep(0.02)


@pytest.fixture
def server(tmp_path):
    with RedisServer(tmp_path) as server:
        yield server


@pytest.fixture
async def db(server):
    async with connect(server.url) as db:
        yield db


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with RedisCluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


async def test_replies_hold_bytes(db):
    assert await db.call("HSET", "h", "a", 1.5, "b", b"\xff", "c", "é\ud83d") == 3
    assert await db.call("HGETALL", "h") == {b"a": b"1.5", b"b": b"\xff", b"c": "é?".encode()}
    assert await db.call("GET", "missing") is None
    assert await db.run("return {KEYS[1], ARGV[1], 2}", "k", [1]) == [b"k", b"1", 2]


async def test_any_error_of_the_server_is_an_outage_that_names_it(db):
    with pytest.raises(StoreUnavailable, match="wrong number"):
        await db.call("GET")
    assert await db.call("PING") is True


async def test_thousands_of_callers_share_a_few_connections(db):
    counts = await asyncio.gather(*(db.run(COUNT, "k") for _ in range(2000)))
    assert sorted(counts) == list(range(1, 2001))
    assert (await db.call("CLIENT", "LIST")).count(b"\n") <= database.CONNECTIONS


async def test_cancelled_calls_leave_no_reply_for_others(db):
    for turns in range(12):
        calls = [asyncio.create_task(db.call("ECHO", number)) for number in range(60)]
        for _ in range(turns):
            await asyncio.sleep(0)
        for call in calls[::2]:
            call.cancel()
        assert await asyncio.gather(*calls[1::2]) == [b"%d" % number for number in range(1, 60, 2)]


async def test_work_resumes_after_a_restart_and_a_flushed_script_cache(server, db):
    assert await db.run(COUNT, "k") == 1
    server.flush_scripts()
    assert await db.run(COUNT, "k") == 2
    server.stop()
    with pytest.raises(StoreUnavailable):
        await db.run(COUNT, "k")
    server.start()
    assert await db.run(COUNT, "k") == 3


async def test_a_connection_closed_while_idle_is_replaced_unnoticed(server, db):
    await asyncio.to_thread(server.command, "CLIENT", "KILL", "TYPE", "normal")
    assert await db.call("PING") is True


async def test_a_frozen_server_fails_every_waiter_and_nothing_is_resent(server, db, monkeypatch):
    server.process.send_signal(signal.SIGSTOP)
    with monkeypatch.context() as patch:
        patch.setattr(database, "TIMEOUT", 0.3)
        results = await asyncio.gather(*(db.call("INCR", n) for n in range(1000)), return_exceptions=True)
    server.process.send_signal(signal.SIGCONT)
    assert all(isinstance(result, StoreUnavailable) for result in results)
    counts = await db.call("MGET", *range(1000))
    assert set(counts[: database.CONNECTIONS]) <= {b"1", None}
    assert set(counts[database.CONNECTIONS :]) == {None}


@pytest.mark.parametrize(
    ("fault", "mend"),
    [
        ("CONFIG SET maxmemory 1", "CONFIG SET maxmemory 0"),
        ("CONFIG SET min-replicas-to-write 1", "CONFIG SET min-replicas-to-write 0"),
        ("REPLICAOF 127.0.0.1 {own_port}", "REPLICAOF NO ONE"),
    ],
)
async def test_a_server_that_refuses_writes_is_an_outage(server, db, fault, mend):
    server.command(*fault.format(own_port=server.port).split())
    with pytest.raises(StoreUnavailable):
        await db.call("SET", "k", 1)
    with pytest.raises(StoreUnavailable):
        await db.run(COUNT, "k")
    server.command(*mend.split())
    assert await db.run(COUNT, "k") == 1


async def test_a_server_that_is_loading_is_an_outage(tmp_path):
    options = ["--enable-debug-command", "yes", "--loading-process-events-interval-bytes", 1024]
    with RedisServer(tmp_path, options=[*options, "--key-load-delay", 500]) as server:
        async with connect(server.url) as db:
            await db.call("DEBUG", "POPULATE", 1000)
            reload = asyncio.create_task(asyncio.to_thread(server.command, "DEBUG", "RELOAD"))
            with pytest.raises(StoreUnavailable, match="loading"):
                while not reload.done():
                    await db.call("GET", "k")
            await reload
            assert await db.call("DBSIZE") == 1000


async def test_eviction_policy(server, db):
    assert await db.eviction_policy() == "noeviction"
    server.command("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
    assert await db.eviction_policy() == "allkeys-lru"
    server.command("ACL", "SETUSER", "default", "-info")
    assert await db.eviction_policy() is None


async def test_a_password_is_used_and_kept_secret(tmp_path):
    with RedisServer(tmp_path, password="open-sesame") as server:
        async with connect(f"{server.url}/2") as db:
            assert b"db=2" in await db.call("CLIENT", "INFO")
            assert db.description == f"Redis at 127.0.0.1:{server.port}, database 2"
        assert "sesame" not in redact(server.url)
        for url in (
            server.url.replace("open-", "shut-"),
            f"redis://127.0.0.1:{server.port}",
            f"{server.url}/99",
        ):
            with pytest.raises(SettingsError, match="REDIS_URL") as raised:
                async with connect(url):
                    pass
            assert "sesame" not in str(raised.value)


async def test_a_server_that_is_down_at_the_start_is_an_outage():
    with pytest.raises(StoreUnavailable, match=r"127\.0\.0\.1"):
        async with connect(f"redis://127.0.0.1:{free_port()}"):
            pass


async def test_unix_socket(tmp_path):
    with RedisServer(tmp_path, options=["--unixsocket", "s"]):
        if len(str(tmp_path)) > 95:
            pytest.skip("the temporary folder's path is too long for a socket")
        async with connect(f"unix://{tmp_path}/s?db=1") as db:
            assert b"db=1" in await db.call("CLIENT", "INFO")


@pytest.fixture
def tls_server(tmp_path):
    with ExitStack() as stack:
        try:
            server = stack.enter_context(RedisServer(tmp_path, tls=True))
        except TlsUnsupported:
            pytest.skip("no server with TLS")
        yield server


async def test_tls_checks_the_certificate(tls_server):
    untrusted = tls_server.url.partition("?")[0]
    for url in (tls_server.url, f"{untrusted}?ssl_cert_reqs=none"):
        async with connect(url) as db:
            assert await db.call("PING") is True
    for url in (untrusted, f"{tls_server.url}.missing"):
        with pytest.raises(SettingsError, match=r"REDIS_URL.*ssl_ca_certs"):
            async with connect(url):
                pass


async def test_tls_session_tickets_are_not_taken_for_a_reply(tls_server, monkeypatch):
    """On a busy machine they arrive before the first command is sent."""
    connect_now = SSLConnection.connect

    async def connect_and_wait_for_tickets(connection):
        if not connection.is_connected:
            await connect_now(connection)
            tls = connection._writer.get_extra_info("ssl_object")
            await eventually(lambda: tls.session.has_ticket)

    monkeypatch.setattr(SSLConnection, "connect", connect_and_wait_for_tickets)
    async with connect(tls_server.url) as db:
        assert await db.run(COUNT, "k") == 1


async def test_sentinel_follows_a_failover(tmp_path):
    with RedisSentinel(tmp_path, password="open-sesame") as group:
        async with connect(group.url.replace("@", f"@127.0.0.1:{free_port()},")) as db:
            assert await db.run(COUNT, "k") == 1
            await asyncio.to_thread(group.failover)
            assert await once_available(lambda: db.run(COUNT, "k")) == 2
            group.master.stop()
            with pytest.raises(StoreUnavailable):
                await db.run(COUNT, "k")
        with pytest.raises(SettingsError, match="no service"):
            async with connect(group.url + "-misspelt"):
                pass


async def test_a_cluster_is_detected_and_keys_are_routed(cluster):
    keys = [f"{{{number}}}:routed" for number in range(16)]
    async with connect(cluster.url) as db:
        assert db.description.startswith("Redis Cluster")
        assert [await db.run(COUNT, key) for key in keys] == [1] * 16
        cluster.flush_scripts()
        assert [await db.run(COUNT, key) for key in keys] == [2] * 16
        assert [await db.call("GET", f"{key}:undeclared") for key in keys] == [b"2"] * 16
        assert all([await db.call("MEMORY USAGE", f"{key}:undeclared") for key in keys])
        assert all(node.command("DBSIZE") for node in cluster.nodes)
        cluster.nodes[2].command("CONFIG", "SET", "maxmemory-policy", "volatile-lru")
        assert await db.eviction_policy() == "volatile-lru"


async def test_a_cluster_is_used_again_after_a_restart(cluster):
    async with connect(f"redis+cluster://127.0.0.1:{free_port()},127.0.0.1:{cluster.nodes[1].port}") as db:
        assert await db.run(COUNT, "{restart}") == 1
        cluster.stop()
        with pytest.raises(StoreUnavailable):
            await db.run(COUNT, "{restart}")
        restart = asyncio.create_task(asyncio.to_thread(cluster.start))
        assert await once_available(lambda: db.run(COUNT, "{restart}")) == 2
        await restart


RIGHTS = "on >sesame ~th:* +@read +@write +evalsha +script|load +time"


async def test_a_user_with_the_documented_rights_gets_an_answer(backends, model, tmp_path):
    model.script("Hello.")
    with RedisServer(tmp_path) as server:
        server.command("ACL", "SETUSER", "bot", *RIGHTS.split())
        async with terminal(backends, {"REDIS_URL": server.url.replace("//", "//bot:sesame@")}) as say:
            assert (await say("Hi")).answer == "Hello."


async def test_a_user_with_the_documented_rights_can_use_a_cluster(cluster):
    for node in cluster.nodes:
        node.command("ACL", "SETUSER", "bot", *RIGHTS.split(), "+cluster|slots", "+command", "+asking")
    async with connect(cluster.url.replace("//", "//bot:sesame@")) as db:
        assert await db.run(COUNT, "th:{acl}") == 1
        assert await db.call("GET", "th:{acl}:undeclared") == b"1"


async def test_a_frozen_node_is_an_outage_for_its_own_keys_only(cluster, monkeypatch):
    frozen = cluster.owner(cluster.slot("{a}"))
    assert frozen is not cluster.owner(cluster.slot("{b}"))
    async with connect(cluster.url) as db:
        frozen.process.send_signal(signal.SIGSTOP)
        try:
            with monkeypatch.context() as patch:
                patch.setattr(database, "TIMEOUT", 0.3)
                stuck = asyncio.gather(*(db.call("GET", "{a}") for _ in range(100)), return_exceptions=True)
                while not stuck.done():
                    assert await db.call("SET", "{b}", 1)
                for error in stuck.result():
                    assert isinstance(error, StoreUnavailable)
                    assert "did not answer" in str(error)
                assert await db.call("SET", "{b}", 1)
        finally:
            frozen.process.send_signal(signal.SIGCONT)
        assert await once_available(lambda: db.call("SET", "{a}", 1))


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("redis+cluster://:open-sesame@{}", "not answer as a cluster"),
        ("redis+cluster://:shut-sesame@{}", "refused the login"),
        ("redis+sentinel://{}/main?sentinel_password=open-sesame", "not answer as a sentinel"),
        ("redis+sentinel://{}/main?sentinel_password=shut-sesame", "goes in .sentinel_password"),
    ],
)
async def test_the_wrong_kind_of_server_or_login_is_named(tmp_path, url, cause):
    with RedisServer(tmp_path, password="open-sesame") as server, pytest.raises(SettingsError, match=cause):
        async with connect(url.format(f"127.0.0.1:{server.port}")):
            pass


async def test_a_refusal_at_the_start_is_an_outage_unless_a_setting_is_wrong(server, monkeypatch):
    """Dragonfly and hosted plans are not at hand, so Redis is made to answer the probe with their errors."""
    for refusal, kind, words in [
        ("ERR script tried accessing undeclared key, key: x", SettingsError, "allow-undeclared-keys"),
        ("NOPERM this user has no permissions to run it", SettingsError, "no permissions"),
        ("ERR max requests limit exceeded", StoreUnavailable, "max requests"),
        ("BUSY Redis is busy running a script", StoreUnavailable, "busy"),
    ]:
        monkeypatch.setattr("bot.store.redis.client._PROBE", f"return redis.error_reply('{refusal}')")
        with pytest.raises(kind, match=words):
            async with connect(server.url):
                pass
