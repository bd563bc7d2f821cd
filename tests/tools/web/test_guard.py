"""Nothing here connects or resolves: these are the decisions alone."""

import socket
from ipaddress import IPv4Address, IPv6Address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.common.errors import SettingsError
from tools.web.guard import AllowList, NotPublic, is_public, literal_address, public_socket

NOT_PUBLIC = [
    *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.0.7", "100.64.0.1"),
    *("192.0.0.200", "198.18.0.1", "224.0.0.1", "240.0.0.1", "255.255.255.255"),
    *("2130706433", "0x7f000001", "0x7f.1", "0177.0.0.1", "127.1", "0", "127.0.0.1."),
    *("::", "::1", "fe80::1", "fe80::1%eth0", "fc00::1", "fec0::1", "ff02::1", "2001:db8::1", "2001::1"),
    *("::ffff:127.0.0.1", "::ffff:a00:1", "::127.0.0.1", "64:ff9b::a00:1", "64:ff9b:1::1", "2002:7f00:1::"),
    *("64:ff9b::", "::ffff:0:0", "2002::"),
]


def entry(host):
    return (socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_STREAM, 0, "", (host, 80))


@pytest.mark.parametrize("host", NOT_PUBLIC)
def test_no_socket_is_made_for_an_address_that_is_not_public(host):
    assert not is_public(literal_address(host))
    with pytest.raises(NotPublic):
        public_socket(entry(host))


def test_no_socket_is_made_for_a_name_that_would_be_resolved_again():
    with pytest.raises(NotPublic):
        public_socket(entry("name.example"))


@pytest.mark.parametrize("host", ["93.184.216.34", "172.32.0.1", "2606:2800::1", "64:ff9b::5db8:d822"])
def test_public_addresses(host):
    assert is_public(literal_address(host))


def test_a_public_address_gets_an_unconnected_socket():
    with public_socket(entry("93.184.216.34")) as made:
        assert made.type == socket.SOCK_STREAM


@given(st.ip_addresses(v=4))
def test_every_spelling_of_an_address_gets_the_same_verdict(address):
    number = int(address)
    for spelling in (str(number), hex(number), f"0{number:o}"):
        assert literal_address(spelling) == address
    for wrapped in (f"::ffff:{address}", f"64:ff9b::{address}", 0x2002 << 112 | number << 80):
        assert is_public(IPv6Address(wrapped)) == is_public(address)


@given(st.text())
def test_any_text_is_an_address_or_a_name(host):
    assert isinstance(literal_address(host), IPv4Address | IPv6Address | None)


def test_the_allow_list_matches_whole_hosts_and_given_ports():
    allowed = AllowList(["Wiki.Internal", "10.0.0.5:8080", "[fd00::1]:443", "fd00::2"])
    assert allowed.allows("wiki.internal.", 8443)
    assert allowed.allows("10.0.0.5", 8080)
    assert allowed.allows("fd00:0::1", 443)
    assert allowed.allows("fd00::2", 80)
    assert not allowed.allows("10.0.0.5", 6379)
    assert not allowed.allows("sub.wiki.internal", 80)
    assert not allowed.allows("wiki.internal.example", 80)


@pytest.mark.parametrize("text", ["https://wiki.internal", "*.internal", "wiki:port", "10.0.0.0/8", "a@b"])
def test_a_bad_entry_names_the_setting(text):
    with pytest.raises(SettingsError, match="THREADHAND_ALLOWED_HOSTS"):
        AllowList([text])
