"""Decides which addresses a link from chat may lead to."""

import socket
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any
from urllib.parse import urlsplit

from bot.common.errors import SettingsError

NOT_PUBLIC = "it is not a public address, and the operator has not listed it in THREADHAND_ALLOWED_HOSTS"

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# Not on the internet, though some or all Python versions call them global.
_SPECIAL = (
    ip_network("192.0.0.0/24"),  # protocol assignments
    ip_network("192.88.99.0/24"),  # 6to4 relays
    ip_network("168.63.129.16/32"),  # Azure's host agent
    ip_network("3fff::/20"),  # documentation
)


class NotPublic(OSError):
    """An OSError, so that the connector goes on to a host's other addresses."""


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        inner = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if (inner := inner or address.ipv4_mapped or address.sixtofour) is not None:
            return is_public(inner)
        if address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in net for net in _SPECIAL)


def literal_address(host: str) -> IPv4Address | IPv6Address | None:
    """The address that a host spells out, also in the old forms such as 0x7f.1. None for a name."""
    try:
        return ip_address(host)
    except ValueError:
        try:
            return IPv4Address(socket.inet_aton(host.removesuffix(".")))
        except (OSError, ValueError):
            return None


def public_socket(target: tuple[Any, ...]) -> socket.socket:
    """Makes the socket for one `getaddrinfo` entry.

    The entry is what the socket then connects to, so no later DNS answer can differ from the one checked.
    """
    family, kind, protocol, _, (host, *_) = target
    address = literal_address(host)
    if address is None or not is_public(address):
        raise NotPublic(NOT_PUBLIC)
    return socket.socket(family, kind, protocol)


class AllowList:
    """The hosts that the operator lets through, whatever their addresses: `host` or `host:port`."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._entries = {_parse_entry(entry) for entry in entries}

    def allows(self, host: str, port: int | None) -> bool:
        return not self._entries.isdisjoint({(_canonical(host), None), (_canonical(host), port)})


def _parse_entry(entry: str) -> tuple[str, int | None]:
    if isinstance(literal_address(entry), IPv6Address):
        return _canonical(entry), None
    try:
        parts = urlsplit(f"//{entry}")
        if parts.hostname and parts.netloc == entry and not {"*", "@"} & set(entry):
            return _canonical(parts.hostname), parts.port
    except ValueError:
        pass
    raise SettingsError(
        "THREADHAND_ALLOWED_HOSTS: give each entry as host or host:port, such as wiki.internal:8080, "
        "with no scheme, path or wildcard"
    )


def _canonical(host: str) -> str:
    return str(literal_address(host) or host.lower().removesuffix("."))
