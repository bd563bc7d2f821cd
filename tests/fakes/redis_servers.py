"""Real Redis servers on loopback, for tests and benchmarks: standalone, TLS, Sentinel and Cluster."""

import atexit
import contextlib
import re
import shutil
import socket
import subprocess
import time
from collections import Counter
from pathlib import Path

import redis
from redis.crc import key_slot

from bot.store.redis.embedded import bundled_server

HOST = "127.0.0.1"
_HELD_PORTS = contextlib.ExitStack()
atexit.register(_HELD_PORTS.close)


class TlsUnsupported(Exception):
    """This machine has no server built with TLS, or no openssl to make a certificate. Skip the test."""


def server_binary():
    return shutil.which("redis-server") or bundled_server()


def free_port():
    """Held for as long as this process lives, so that no other socket takes it while its server is down."""
    holder = _HELD_PORTS.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("", 0))  # never listening. BSD lets a server share the port only with the wildcard address
    return holder.getsockname()[1]


def wait_until(condition, what, seconds=30):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with contextlib.suppress(redis.RedisError):
            if condition():
                return
        time.sleep(0.01)
    raise TimeoutError(f"gave up waiting for {what}")


class _Running:
    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *exception):
        self.stop()


class RedisServer(_Running):
    """`stop` is a SIGKILL, and `start` brings back the same port with every acknowledged write."""

    def __init__(self, folder, tls=False, *, password=None, options=()):
        self.folder = Path(folder).resolve()
        self.port = free_port()
        self.password = password
        self.certificate = self.folder / "certificate.pem" if tls else None
        self.process = None
        self._options = [str(option) for option in options]

    @property
    def url(self):
        address = f"{f':{self.password}@' if self.password else ''}{HOST}:{self.port}"
        return (
            f"rediss://{address}?ssl_ca_certs={self.certificate}"
            if self.certificate
            else f"redis://{address}"
        )

    def command(self, *words):
        """Runs one command on a connection of its own, and returns the reply as the server sent it."""
        # The pool's own check would mistake the session tickets that follow a TLS handshake for a reply.
        pool = redis.ConnectionPool.from_url(self.url, protocol=2, socket_timeout=5, driver_info=None)
        connection = pool.make_connection()
        try:
            connection.send_command(*words)
            return connection.read_response()
        finally:
            connection.disconnect()

    def start(self):
        if self.process:
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        log = self.folder / "server.log"
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                [server_binary(), *self._arguments()], cwd=self.folder, stdout=output, stderr=output
            )
        wait_until(lambda: self.process.poll() is not None or self.command("PING"), "Redis to start")
        if self.process.poll() is not None:
            self.process = None
            said = log.read_text()
            raise (TlsUnsupported if self.certificate and "tls" in said.lower() else RuntimeError)(said)

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def flush_scripts(self):
        self.command("SCRIPT", "FLUSH")

    def calls(self):
        """How often each command has run, inside scripts too, apart from those that ask this."""
        counts = re.findall(r"cmdstat_(\S+):calls=(\d+)", self.command("INFO", "commandstats").decode())
        return Counter({name: int(count) for name, count in counts if name != "info"})

    def _arguments(self):
        arguments = ["--bind", HOST, "--save", "", "--appendonly", "yes", "--appendfsync", "always"]
        if self.password:
            arguments += ["--requirepass", self.password, "--masterauth", self.password]
        listening = self._tls_arguments() if self.certificate else ["--port", str(self.port)]
        return [*arguments, *listening, *self._options]

    def _tls_arguments(self):
        if not self.certificate.exists():
            if not shutil.which("openssl"):
                raise TlsUnsupported("openssl is not on PATH")
            request = (
                "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -keyout key.pem -out certificate.pem"
                f" -subj /CN=test -addext subjectAltName=IP:{HOST}"
            )
            subprocess.run(request.split(), cwd=self.folder, check=True, capture_output=True)
        files = "--tls-cert-file certificate.pem --tls-key-file key.pem"
        return f"--port 0 --tls-port {self.port} --tls-auth-clients no {files}".split()


class _Sentinel(RedisServer):
    def __init__(self, folder, master):
        super().__init__(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        service = RedisSentinel.SERVICE
        (self.folder / "sentinel.conf").write_text(
            f"bind {HOST}\nport {self.port}\n"
            f"sentinel monitor {service} {HOST} {master.port} 1\n"
            f"sentinel down-after-milliseconds {service} 1000\n"
            f"sentinel failover-timeout {service} 3000\n"
            + (f"sentinel auth-pass {service} {master.password}\n" if master.password else "")
        )

    def _arguments(self):
        return [str(self.folder / "sentinel.conf"), "--sentinel"]


class _Group(_Running):
    def stop(self):
        for node in self.nodes:
            node.stop()

    def flush_scripts(self):
        for node in self.nodes:
            if node.process:
                node.flush_scripts()


class RedisSentinel(_Group):
    """A master, a replica and one sentinel."""

    SERVICE = "threadhand"

    def __init__(self, folder, *, password=None):
        folder = Path(folder)
        options = ["--repl-diskless-sync-delay", 0]
        self.nodes = [RedisServer(folder / name, password=password, options=options) for name in "ab"]
        self.master, self.replica = self.nodes
        self.sentinel = _Sentinel(folder / "sentinel", self.master)

    @property
    def url(self):
        password = f":{self.master.password}@" if self.master.password else ""
        return f"redis+sentinel://{password}{HOST}:{self.sentinel.port}/{self.SERVICE}"

    def start(self):
        for node in self.nodes:
            node.start()
        self._replicate()
        self.sentinel.start()

    def stop(self):
        self.sentinel.stop()
        super().stop()

    def failover(self):
        """Kills the master, has the replica promoted, and brings the old master back as a replica."""
        wait_until(self._replica_is_ready, "the sentinel to see the replica")
        self.master.stop()
        wait_until(lambda: self.sentinel.command("SENTINEL", "FAILOVER", self.SERVICE), "a failover")
        self.master, self.replica = self.replica, self.master
        wait_until(lambda: self._announced_port() == self.master.port, "the new master")
        self.replica.start()
        self._replicate()

    def _replicate(self):
        self.replica.command("REPLICAOF", HOST, self.master.port)
        wait_until(lambda: b"connected" in self.replica.command("ROLE"), "the replica to catch up")

    def _replica_is_ready(self):
        replicas = self.sentinel.command("SENTINEL", "REPLICAS", self.SERVICE)
        seen = any(b"slave" in fields and b"ok" in fields for fields in replicas)
        written = self.master.command("ROLE")[1]
        wait_until(lambda: self.replica.command("ROLE")[4] >= written, "the replica to catch up")
        return seen

    def _announced_port(self):
        return int(self.sentinel.command("SENTINEL", "GET-MASTER-ADDR-BY-NAME", self.SERVICE)[1])


class RedisCluster(_Group):
    """Masters with an equal share of the slots each. `nodes` can be stopped one by one.

    The last `empty` nodes start with no slots, like a node that has just been added.
    """

    SLOTS = 16384

    def __init__(self, folder, nodes=3, *, empty=0):
        self._owners = nodes - empty
        options = "--cluster-enabled yes --cluster-node-timeout 3000 --cluster-allow-replica-migration no"
        self._bus_ports = [free_port() for _ in range(nodes)]
        self.nodes = [
            RedisServer(
                Path(folder) / str(number),
                options=[*options.split(), "--cluster-port", port],
            )
            for number, port in enumerate(self._bus_ports)
        ]
        self._formed = False

    @property
    def url(self):
        return self.nodes[0].url

    def start(self):
        for node in self.nodes:
            node.start()
        if not self._formed:
            self._form()
        wait_until(
            lambda: all(b"cluster_state:ok" in node.command("CLUSTER", "INFO") for node in self.nodes),
            "the cluster to agree",
        )

    def slot(self, key):
        return key_slot(key.encode())

    def owner(self, slot):
        ranges = self.nodes[0].command("CLUSTER", "SLOTS")
        port = next(master[1] for first, last, master, *_ in ranges if first <= slot <= last)
        return next(node for node in self.nodes if node.port == port)

    @contextlib.contextmanager
    def moving(self, slot, target):
        """Takes the steps of `redis-cli --cluster reshard`, and pauses with half of the keys moved."""
        source = self.owner(slot)
        source_id, target_id = (node.command("CLUSTER", "MYID") for node in (source, target))

        def migrate(count):
            keys = source.command("CLUSTER", "GETKEYSINSLOT", slot, count)
            return keys and source.command("MIGRATE", HOST, target.port, "", 0, 5000, "KEYS", *keys)

        wait_until(lambda: target.command("CLUSTER", "SETSLOT", slot, "IMPORTING", source_id), "the target")
        wait_until(lambda: source.command("CLUSTER", "SETSLOT", slot, "MIGRATING", target_id), "the source")
        migrate(source.command("CLUSTER", "COUNTKEYSINSLOT", slot) // 2)
        yield
        while migrate(100):
            pass
        for node in dict.fromkeys([target, source, *self.nodes]):
            node.command("CLUSTER", "SETSLOT", slot, "NODE", target_id)

    def _form(self):
        for number, node in enumerate(self.nodes):
            if number < self._owners:
                first, end = (self.SLOTS * edge // self._owners for edge in (number, number + 1))
                node.command("CLUSTER", "ADDSLOTSRANGE", first, end - 1)
            node.command("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
            for other, bus_port in zip(self.nodes[:number], self._bus_ports, strict=False):
                node.command("CLUSTER", "MEET", HOST, other.port, bus_port)
        self._formed = True
