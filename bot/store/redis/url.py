"""Reads REDIS_URL, adding several hosts and strict checks to redis-py's format.

No error quotes any of it, since a mistyped password may be in any part.
"""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from redis.asyncio.connection import parse_url

from bot.common.errors import SettingsError
from bot.common.redaction import register_secret

_SCHEMES = ("redis", "rediss", "unix", "redis+sentinel", "rediss+sentinel", "redis+cluster", "rediss+cluster")
_OPTIONS = ("db", "username", "password", "sentinel_username", "sentinel_password")
_TLS_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile", "ssl_cert_reqs", "ssl_check_hostname")
_ENCODING_HINT = "In a password, write / as %2F, ? as %3F and # as %23"


@dataclass(frozen=True)
class RedisUrl:
    kind: str  # "sentinel", "cluster", or empty
    addresses: list[tuple[str, int]]  # empty for a unix socket
    service: str
    login: dict[str, Any] = field(repr=False)  # these three are keyword arguments for redis-py
    sentinel_login: dict[str, Any] = field(repr=False)
    tls: dict[str, Any]


def parse_redis_url(url: str) -> RedisUrl:
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        raise _invalid("is not a URL. Write it like redis://:password@host:6379/0") from None
    query = dict(parse_qsl(parts.query.replace("+", "%2B"), keep_blank_values=True))  # + is not a space
    password = unquote(parts.password or "") or query.get("password")
    for secret in (parts.password, password, query.get("sentinel_password")):
        register_secret(secret or "")

    scheme, _, kind = parts.scheme.partition("+")
    hosts = parts.netloc.rpartition("@")[2]
    path = "" if scheme == "unix" else parts.path.strip("/")
    service, _, db = path.partition("/") if kind == "sentinel" else ("", "", path)
    db = db or query.get("db") or "0"
    if parts.scheme not in _SCHEMES:
        raise _invalid(f"must start with one of {', '.join(name + '://' for name in _SCHEMES)}")
    if parts.fragment:
        raise _invalid(f"has a '#'. {_ENCODING_HINT}")
    if scheme == "unix" and (hosts or not parts.path):
        raise _invalid("needs the socket's full path, as in unix:///run/redis.sock")
    if "," in hosts and not kind:
        raise _invalid("names several hosts, so it must start with redis+sentinel:// or redis+cluster://")
    addresses = [] if scheme == "unix" else [_address(host, kind) for host in hosts.split(",")]
    if query.keys() - {*_OPTIONS, *_TLS_OPTIONS}:
        raise _invalid(f"has an option that is none of {', '.join(_OPTIONS + _TLS_OPTIONS)}")
    if scheme != "rediss" and query.keys() & _TLS_OPTIONS:
        raise _invalid("has TLS options, so it must start with rediss")
    if kind == "sentinel" and not service:
        raise _invalid("needs the service's name, as in redis+sentinel://host:26379/mymaster")
    if not re.fullmatch(r"[0-9]{1,9}", db):
        raise _invalid(f"has a database that is not a number. {_ENCODING_HINT}")
    if kind == "cluster" and int(db):
        raise _invalid("names a database, but a cluster has only database 0")

    username = unquote(parts.username or "") or query.get("username")
    login = {"username": username, "password": password, "db": int(db)}
    if scheme == "unix":
        login["unix_socket_path"] = unquote(parts.path)
    sentinel_login = {name: query.get(f"sentinel_{name}") for name in ("username", "password")}
    tls = _tls(query) if scheme == "rediss" else {}
    return RedisUrl(kind, addresses, unquote(service), login, sentinel_login, tls)


def _address(text: str, kind: str) -> tuple[str, int]:
    try:
        found = parse_url(f"redis://{text.strip()}")
        if found.get("host", "").encode("idna") and found.get("port") != 0:
            return found["host"], found.get("port", 26379 if kind == "sentinel" else 6379)
    except ValueError:
        pass
    raise _invalid(f"has no valid host and port. {_ENCODING_HINT}")


def _tls(query: dict[str, str]) -> dict[str, Any]:
    return {name: query[name] for name in _TLS_OPTIONS if name in query} | {
        "ssl": True,
        "ssl_cert_reqs": query.get("ssl_cert_reqs", "required").lower().removeprefix("cert_"),
        "ssl_check_hostname": query.get("ssl_check_hostname", "").lower() not in ("false", "no", "0"),
    }


def _invalid(problem: str) -> SettingsError:
    return SettingsError(f"REDIS_URL {problem}.")
