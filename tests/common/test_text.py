import base64
import random

import pytest

from bot.common.text import decode, known_encoding


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_the_encoding_is_found_and_named(encoding):
    assert decode("item,price\ncafé,3 €\n".encode(encoding)) == ("item,price\ncafé,3 €\n", encoding)


def test_base64_is_text_with_its_plus_signs():
    text = base64.encodebytes(random.Random(1).randbytes(600_000)).decode()
    assert decode(text.encode()) == (text, "ascii")


def test_an_only_accent_may_be_the_last_byte():
    assert decode("name,city\n1,José".encode("cp1252")).text == "name,city\n1,José"


def test_the_whole_file_counts():
    text = "desk,1\n" * 50_000 + "José,2\n"
    assert decode(text.encode("cp1252")).text == text


@pytest.mark.parametrize("text", ["", "\x1b[31mfailed\x1b[0m\n", "a,b\n1,2\n\x1a"])
def test_control_codes_and_nothing_are_text(text):
    assert decode(text.encode()).text == text


def test_only_character_sets_are_known():
    labels = ["Windows-1251", "SJIS", "punycode", "hex", "klingon", "\0"]
    assert list(map(known_encoding, labels)) == ["cp1251", "shift_jis", None, None, None, None]
