import time
from email.utils import formatdate

import pytest

from bot.common.redaction import register_secret
from bot.model.faults import ProviderError


def error(message="", **fields):
    return {"error": {"message": message, **fields}}


@pytest.mark.parametrize(
    ("status", "body", "fault"),
    [
        (429, error(type="insufficient_quota", code="other"), "quota"),
        (429, error(code="project_spend_limit_exceeded"), "quota"),
        (402, "", "quota"),
        (
            429,
            [error("You exceeded your current quota, check your billing details.", code=429)],
            "unavailable",
        ),
        (429, error("Request too large for it on tokens per min."), "overflow"),
        (400, error("Input tokens exceed the configured limit of 9."), "overflow"),
        (400, [error("The input exceeds the maximum number of tokens allowed")], "overflow"),
        (400, {"object": "error", "message": "This model's maximum context length is 9"}, "overflow"),
        (400, error("Provider returned error", metadata={"raw": "prompt is too long"}), "overflow"),
        (500, {"error": "the input is longer than the context length"}, "overflow"),
        (400, error(type="exceed_context_size_error"), "overflow"),
        (413, "<html>", "overflow"),
        (
            400,
            error("The decoder prompt (length 9) is longer than the maximum model length of 8."),
            "overflow",
        ),
        (400, error("This model's maximum prompt length is 8 but the request has 9."), "overflow"),
        (422, {"error": "`inputs` tokens + `max_new_tokens` must be <= 8"}, "overflow"),
        (422, {"error": "`inputs` must have less than 8 tokens. Given: 9"}, "overflow"),
        (400, {"message": "too many tokens: total tokens in the prompt cannot exceed 8"}, "overflow"),
        (403, error('It requires moderation. Your input was flagged for "violence"'), "filtered"),
        (400, error("The prompt was refused.", code="content_filter"), "filtered"),
        (403, error("Key limit exceeded"), "quota"),
        (403, error("Country, region, or territory not supported"), "forbidden"),
        (401, "", "auth"),
        (403, error("Forbidden"), "auth"),
        (400, [error("API key not valid.")], "auth"),
        (404, error("model 'qwen' not found"), "unknown_model"),
        (400, error("Model Not Exist"), "unknown_model"),
        (404, "404 page not found", "unknown_model"),
        (500, error("tools param requires --jinja flag"), "no_tools"),
        (400, error('"auto" tool choice requires --enable-auto-tool-choice'), "no_tools"),
        (400, error("gemma does not support tools"), "no_tools"),
        (404, error("No endpoints found that support tool use."), "no_tools"),
        (400, error("Thinking mode does not support this tool_choice"), "rejected"),
        (400, error("Something about an image."), "rejected"),
        (400, error(code="tool_use_failed"), "unavailable"),
        (408, None, "unavailable"),
        (529, [], "unavailable"),
        (None, error(type="server_error"), "unavailable"),
        (None, error(type="invalid_request_error"), "rejected"),
        (None, error(code=502), "unavailable"),
    ],
)
def test_faults(status, body, fault):
    assert ProviderError(body, status).fault == fault


@pytest.mark.parametrize("status", [400, 404, 500])
def test_a_server_with_no_eyes(status):
    assert ProviderError(error("image input is not supported"), status, sent_images=True).fault == "no_images"


@pytest.mark.parametrize(
    ("headers", "message", "seconds"),
    [
        ({"retry-after": "3"}, "", 3),
        ({"retry-after": "3", "retry-after-ms": "2500"}, "", 2.5),
        ({"retry-after": formatdate(0, usegmt=True)}, "", 0),
        ({"retry-after": "soon"}, "", None),
        ({"retry-after": "nan"}, "", None),
        ({}, "Please retry in 48.5s.", 48.5),
        ({}, "Please try again in 20ms.", 0.02),
    ],
)
def test_retry_after(headers, message, seconds):
    assert ProviderError(error(message), 429, headers).retry_after == seconds


def test_retry_after_as_a_date():
    headers = {"retry-after": formatdate(time.time() + 3600, usegmt=True)}
    assert 3000 < ProviderError("", 429, headers).retry_after <= 3600


def test_details_hold_neither_part_of_a_key_nor_the_prompt():
    register_secret("sk-straddles-the-cut")
    assert "sk-" not in str(ProviderError(error("x" * 392 + "sk-straddles-the-cut"), 401))
    report = {"detail": [{"loc": ["body"], "msg": "Bad", "input": "private words"}]}
    assert "private" not in str(ProviderError(report, 422))
