import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.files.decoding import decode_page
from tools.web.results import clip, web_link, without_markup


@given(st.text("ab .\n。"), st.integers(1, 40))
def test_clipping_keeps_a_marked_prefix_within_the_limit(text, limit):
    clipped = clip(text, limit)
    assert len(clipped) <= limit
    assert clipped == text.strip() or (clipped.endswith("…") and text.strip().startswith(clipped[:-1]))


@given(st.sampled_from(["", "http://", "https://a.example/", "javascript:"]), st.text())
def test_a_link_is_http_and_cannot_break_out_of_chat_markup(start, rest):
    assert re.fullmatch(r"(https?://[^\s<>|]+)?", web_link(start + rest), re.IGNORECASE)


@pytest.mark.parametrize("url", ["//a.example", "https://", "https://user:key@a.example/", "ftp://a.example"])
def test_what_is_no_link(url):
    assert web_link(url) == ""


def test_markup_is_dropped_and_comparisons_are_not():
    assert without_markup("1 < 2 &amp; <b>R</b>ye<br>3 > 2") == "1 < 2 & Rye 3 > 2"


def test_a_page_can_declare_its_own_encoding():
    page = '<meta charset="shift_jis">東京'
    assert decode_page(page.encode("shift_jis"), None) == page


@given(st.binary(), st.sampled_from(["utf-16", "hex", "idna", "utf-7", "gbk", "unicode_escape"]) | st.text())
def test_any_bytes_under_any_label_become_text_that_can_be_stored(data, charset):
    text = decode_page(data, charset)
    assert text.encode().decode() == text
