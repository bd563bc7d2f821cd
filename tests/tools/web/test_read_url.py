"""Every address here is the stand-in's own, and names are answered by a stub."""

import gzip
import re
import socket

import pytest

from bot.tool import ToolError
from tests.fakes.web import FakeWeb
from tests.tools.files.documents.samples import docx, paragraph

TEXT = "text/plain; charset=utf-8"
PDF = b"""%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 100]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj
4 0 obj<</Length 56>>stream
BT /F 12 Tf 10 50 Td (The harbour opens at dawn.) Tj ET
endstream endobj
trailer<</Root 1 0 R>>
%%EOF"""


@pytest.fixture(autouse=True)
def resolved(monkeypatch):
    """The names that were looked up. Each leads to loopback."""
    names = []

    def getaddrinfo(host, port, *arguments, **keywords):
        names.append(host)
        return [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", ("127.0.0.1", port))]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return names


@pytest.fixture
def read(open_tool, web):
    return open_tool("read_url", web.env(pages=True))


def redirect(web, name, target, **headers):
    return web.add_page(name, status=302, headers={"Location": target, **headers})


async def test_an_article_comes_without_its_furniture(read, web):
    story = "".join(f"<p>On day {n} the café by the harbour served a soup of its own.</p>" for n in range(20))
    url = web.add_page(
        "story",
        f"<html><head><title>Harbour &amp; soup</title><script>track()</script></head><body>"
        f"<div class='menu'><a href='/'>Subscribe</a></div><article>{story}</article></body></html>",
    )
    result = await read(url)
    assert "On day 19 the café" in result.text
    assert not re.search("Subscribe|track|<p>", result.text)
    assert [(source.title, source.url) for source in result.sources] == [("Harbour & soup", url)]


async def test_a_page_that_is_no_article_keeps_its_text(read, web):
    buttons = "".join(f"<div><button>Room {n} is free</button></div>" for n in range(100))
    url = web.add_page("rooms", f"<html><body><p>Rooms</p>{buttons}</body></html>")
    assert "Room 98 is free\nRoom 99 is free" in (await read(url)).text


async def test_broken_markup_does_not_hide_the_page(read, web):
    story = "<p>The ferry leaves the harbour every hour, and takes bicycles.</p>" * 10
    url = web.add_page(
        "ferry", f"<html><body><![x[ ]]><div><nav>Home</div><article>{story}</article></body></html>"
    )
    assert "takes bicycles" in (await read(url)).text


async def test_a_page_with_no_text_says_so(read, web):
    result = await read(web.add_page("app", "<html><title>App</title><script>start()</script></html>"))
    assert result.empty
    assert "JavaScript" in result.text


async def test_a_pdf_is_known_by_its_content(read, web):
    assert "opens at dawn" in (await read(web.add_page("hours", PDF, "application/octet-stream"))).text


async def test_a_word_file_is_known_by_its_content(read, web):
    url = web.add_page("download", docx(paragraph("Doors open at nine.")), "application/octet-stream")
    assert (await read(url)).text == f"{url}\nDoors open at nine."


async def test_a_broken_pdf_is_a_failure(read, web):
    with pytest.raises(ToolError, match="failed"):
        await read(web.add_page("broken", b"%PDF-1.4 and no more", "application/pdf"))


@pytest.mark.parametrize(
    ("encoding", "content_type"),
    [
        ("utf-8", "application/json"),
        ("utf-8-sig", "application/octet-stream"),
        ("utf-16", "text/plain"),
        ("cp1252", "text/csv"),
        ("cp1252", "text/plain; charset=ISO-8859-1"),
        ("iso8859-15", "text/plain; charset=ISO-8859-15"),
        ("utf-8", "text/plain; charset=punycode"),
    ],
)
async def test_text_in_any_encoding(read, web, encoding, content_type):
    url = web.add_page("price", "café 3 €".encode(encoding), content_type)
    assert (await read(url)).text == f"{url}\ncafé 3 €"


async def test_a_long_page_is_read_in_parts_from_one_download(read, web):
    words = [f"word{n}" for n in range(3000)]
    url = web.add_page("long", " ".join(words), TEXT)
    seen, offset = [], 0
    while offset is not None:
        text = (await read(url, offset=offset)).text
        assert len(text) < 4200
        seen += re.findall(r"word\d+", text)
        more = re.search(r"offset=(\d+)", text)
        offset = more[1] if more else None
    assert seen == words
    assert len(web.requests) == 1
    with pytest.raises(ToolError, match="ends at offset"):
        await read(url, offset=10**6)


async def test_a_page_too_long_to_cache_is_read_and_leaves_no_older_copy(open_tool, web, monkeypatch):
    monkeypatch.setattr("tools.web.read_url.CACHE_CHARACTERS", 5000)
    read = open_tool("read_url", web.env(pages=True))
    await read(web.add_page("log", "old " * 1100, TEXT))
    url = web.add_page("log", "new " * 2000, TEXT)
    await read(url)
    assert "new new" in (await read(url, offset=4000)).text


async def test_reading_from_the_start_is_always_fresh(read, web):
    await read(web.add_page("status", "down", TEXT))
    assert (await read(web.add_page("status", "up", TEXT))).text.endswith("\nup")


@pytest.mark.parametrize("form", ["<{}>", "<{}|the page>", "[the page]({})", " {} "])
async def test_links_as_chat_writes_them(read, web, form):
    assert "hello" in (await read(form.format(web.add_page("a", "hello", TEXT)))).text


async def test_a_link_with_no_scheme_means_https(read, web):
    with pytest.raises(ToolError, match="TLS"):
        await read(f"{web.host}/pages/a")


async def test_what_cannot_be_read_is_named(read, web):
    with pytest.raises(ToolError, match=r"failed.*image/png"):
        await read(web.add_page("photo", b"\x89PNG", "image/png"))
    with pytest.raises(ToolError, match=r"failed.*404"):
        await read(f"{web.url}/pages/gone")


async def test_the_size_limit_holds_after_decompression(read, web):
    packed = gzip.compress(b"a" * 26 * 1024 * 1024, 1)
    with pytest.raises(ToolError, match="larger than 25 MB"):
        await read(web.add_page("large", packed, TEXT, headers={"Content-Encoding": "gzip"}))


async def test_a_site_that_asks_for_a_pause_gets_one(read, web):
    web.rate_limit("pages", 60)
    for name in "ab":
        with pytest.raises(ToolError, match="try again"):
            await read(f"{web.url}/pages/{name}")
    assert len(web.requests) == 1


async def test_redirects_are_followed_without_cookies(open_tool, web):
    web.add_page("new", "moved here", TEXT)
    redirect(web, "old", "new", **{"Set-Cookie": "visitor=1"})
    site = f"http://wiki.test:{web.port}/pages"
    result = await open_tool("read_url", {"THREADHAND_ALLOWED_HOSTS": "wiki.test"})(f"{site}/old")
    assert result.sources[0].url == f"{site}/new"
    assert "Cookie" not in web.requests[-1].headers


async def test_a_redirect_loop_ends(read, web):
    with pytest.raises(ToolError, match="redirects more than 10"):
        await read(redirect(web, "loop", "loop"))


async def test_a_proxy_in_the_environment_is_not_used(read, web, monkeypatch):
    async with FakeWeb() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        assert "hello" in (await read(web.add_page("a", "hello", TEXT))).text
        assert not proxy.requests


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]", "１２７。0。0。1"]
)
async def test_loopback_is_refused_in_any_spelling(open_tool, web, resolved, host):
    with pytest.raises(ToolError, match="not a public address"):
        await open_tool("read_url")(f"http://{host}:{web.port}/pages/a")
    assert not web.requests
    assert not resolved


async def test_a_name_that_leads_to_loopback_is_refused(read, web, resolved):
    await read(web.add_page("a", "hello", TEXT))
    with pytest.raises(ToolError, match="not a public address"):
        await read(f"http://inside.test:{web.port}/pages/a")
    assert resolved == ["inside.test"]
    assert len(web.requests) == 1


@pytest.mark.parametrize("host", ["127.0.0.1", "inside.test"])
async def test_an_allowed_host_cannot_redirect_to_one_that_is_not(read, web, host):
    async with FakeWeb() as other:
        with pytest.raises(ToolError, match="not a public address"):
            await read(redirect(web, "out", f"http://{host}:{other.port}/pages/a"))
        assert not other.requests


@pytest.mark.parametrize(
    ("form", "reason"),
    [
        ("ftp://{}/a", "only http and https"),
        ("data:text/plain,{}", "only http and https"),
        ("http://user:secret@{}/pages/a", "user name or password"),
        ("http://[{}/", "not well formed"),
    ],
)
async def test_other_addresses_are_refused_also_behind_a_redirect(read, web, form, reason):
    target = form.format(web.host)
    for url in (target, redirect(web, "out", target)):
        with pytest.raises(ToolError, match=reason):
            await read(url)
    assert len(web.requests) == 1
