"""Reads REDIS_URL. No error quotes any of it, since a mistyped password may be in any part."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit

from bot.common.errors import SettingsError
from bot.common.redaction import register_secret

Kind = Literal["server", "sentinel", "cluster"]

_KINDS: dict[str, Kind] = {
    "redis": "server",
    "rediss": "server",
    "unix": "server",
    "redis+sentinel": "sentinel",
    "rediss+sentinel": "sentinel",
    "redis+cluster": "cluster",
    "rediss+cluster": "cluster",
}
_OPTIONS = ("db", "username", "password", "sentinel_username", "sentinel_password")
_TLS_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile", "ssl_cert_reqs", "ssl_check_hostname")
_ENCODING_HINT = "In a password, write / as %2F, ? as %3F and # as %23"


class Address(NamedTuple):
    host: str  # or the path of a unix socket
    port: int | None = None

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return self.host if self.port is None else f"{host}:{self.port}"


@dataclass(frozen=True)
class Login:
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    db: int = 0


@dataclass(frozen=True)
class RedisUrl:
    kind: Kind
    addresses: tuple[Address, ...]
    login: Login
    sentinel_login: Login
    service: str
    tls: dict[str, str] | None  # the ssl_ options, if the scheme asks for TLS


def parse_redis_url(url: str) -> RedisUrl:
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        raise _invalid("is not a URL. Write it like redis://:password@host:6379/0") from None
    options = {
        name: unquote(value) for name, _, value in (pair.partition("=") for pair in parts.query.split("&"))
    }
    options.pop("", None)
    password = unquote(parts.password or "") or options.get("password")
    for secret in (parts.password, password, options.get("sentinel_password")):
        register_secret(secret or "")

    kind = _KINDS.get(parts.scheme)
    if kind is None:
        raise _invalid(f"must start with one of {', '.join(scheme + '://' for scheme in _KINDS)}")
    if parts.fragment:
        raise _invalid(f"has a '#'. {_ENCODING_HINT}")
    uses_tls = parts.scheme.startswith("rediss")
    addresses = _addresses(parts, kind)
    _check_options(options, uses_tls)

    path = "" if parts.scheme == "unix" else parts.path.strip("/")
    service, _, db = path.partition("/") if kind == "sentinel" else ("", "", path)
    if kind == "sentinel" and not service:
        raise _invalid("needs the service's name, as in redis+sentinel://host:26379/mymaster")
    db = db or options.get("db") or "0"
    if not re.fullmatch(r"[0-9]{1,9}", db):
        raise _invalid(f"has a database that is not a number. {_ENCODING_HINT}")
    return RedisUrl(
        kind,
        addresses,
        Login(unquote(parts.username or "") or options.get("username"), password, int(db)),
        Login(options.get("sentinel_username"), options.get("sentinel_password")),
        unquote(service),
        {name: options[name] for name in _TLS_OPTIONS if name in options} if uses_tls else None,
    )


def _addresses(parts: SplitResult, kind: Kind) -> tuple[Address, ...]:
    hosts = parts.netloc.rpartition("@")[2]
    if parts.scheme == "unix":
        if hosts or not parts.path:
            raise _invalid("needs the socket's full path, as in unix:///run/redis.sock")
        return (Address(unquote(parts.path)),)
    if "," in hosts and kind == "server":
        raise _invalid("names several hosts, so it must start with redis+sentinel:// or redis+cluster://")
    return tuple(_address(host, 26379 if kind == "sentinel" else 6379) for host in hosts.split(","))


def _address(text: str, default_port: int) -> Address:
    try:
        parts = urlsplit(f"//{text.strip()}")
        if parts.hostname and parts.hostname.encode("idna") and parts.port != 0:
            return Address(parts.hostname, parts.port or default_port)
    except ValueError:
        pass
    raise _invalid(f"has no valid host and port. {_ENCODING_HINT}")


def _check_options(options: dict[str, str], uses_tls: bool) -> None:
    if options.keys() - {*_OPTIONS, *_TLS_OPTIONS}:
        raise _invalid(f"has an option that is none of {', '.join(_OPTIONS + _TLS_OPTIONS)}")
    if not uses_tls and options.keys() & _TLS_OPTIONS:
        raise _invalid("has TLS options, so it must start with rediss")


def _invalid(problem: str) -> SettingsError:
    return SettingsError(f"REDIS_URL {problem}.")
