import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.common.errors import SettingsError
from bot.store.redis.url import parse_redis_url


def test_a_sentinel_url_is_read():
    url = parse_redis_url("rediss+sentinel://me:p%2Fw@one,two:7/main/3?sentinel_password=a+b")
    assert url.addresses == [("one", 26379), ("two", 7)]
    assert (url.service, url.login) == ("main", {"username": "me", "password": "p/w", "db": 3})
    assert url.tls == {"ssl": True, "ssl_cert_reqs": "required", "ssl_check_hostname": True}
    assert url.sentinel_login == {"username": None, "password": "a+b"}


@pytest.mark.parametrize(
    "url",
    [
        "sesame:6379",
        "redis://",
        "redis://:open/sesame@host",
        "redis://:open#sesame@host",
        "redis://host:99999",
        "redis://host/sesame",
        "redis://host?sesame=1",
        "redis://host?ssl_ca_certs=ca.pem",
        "redis://one,two",
        "redis://[sesame",
        "redis+sentinel://host",
        "unix://relative.sock",
        "redis+cluster://host/1",
    ],
)
def test_a_bad_url_is_refused_without_being_quoted(url):
    with pytest.raises(SettingsError, match="REDIS_URL") as raised:
        parse_redis_url(url)
    assert "sesame" not in str(raised.value)


@given(st.sampled_from(["redis", "unix", "redis+sentinel"]), st.text(":/@,?#=&[]%.a1²", max_size=7))
def test_any_url_is_read_or_refused(scheme, rest):
    try:
        url = parse_redis_url(f"{scheme}://{rest}")
        assert url.addresses or url.login["unix_socket_path"]
    except SettingsError as error:
        assert "REDIS_URL" in str(error)
