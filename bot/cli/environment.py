"""Reads the settings from the environment and from `.env`, as people really save it."""

import io
import logging
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from dotenv import dotenv_values
from pydantic import SecretStr, ValidationError

from bot.cli.platforms import PLATFORMS, AllSettings
from bot.common.errors import SettingsError
from bot.common.redaction import register_secret
from bot.common.text import decode
from bot.common.wording import nearest
from bot.config import BUILTIN_MODEL, Settings
from bot.telemetry.otel_settings import trace_secrets

VARIABLES = tuple(field.alias or name for name, field in AllSettings.model_fields.items())

_QUOTE_PAIRS = ('""', "''", "“”", "‘’")
# Operators' tools have secrets too. Short values are left out, since they may be ordinary words.
_OTHER_SECRET = re.compile(r".*_(KEY|TOKEN|SECRET|PASSWORD)=\S{16,}")
# An empty line left from the example must not undo a value that was pasted above it.
_UNSET = re.compile(r"(?m)^[ \t]*(export )?\w+_\w+[ \t]*=[ \t]*(\"\"|'')?[ \t]*$")
# `NAME= # comment` is an empty value to everybody but dotenv.
_COMMENT_FOR_VALUE = re.compile(r"(?m)^([^#=\n]*=)[ \t]+#.*$")

logging.getLogger("dotenv").setLevel(logging.ERROR)  # _read_dotenv names the lines that it skips


def load_settings(*, half_set_up: bool = False) -> tuple[Settings, list[str]]:
    """The settings, and warnings about them. `.env` joins the environment, for operators' tools."""
    warnings: list[str] = []
    saved = _read_dotenv(Path(".env"), warnings)
    for name, value in saved.items():
        if value and not os.environ.get(name, "").strip():
            os.environ[name] = value
    for name in VARIABLES:  # SDKs read some of these too, and would take an empty one at its word
        if not _tidy(os.environ.get(name, "")):
            os.environ.pop(name, None)
    os.environ.update({name: _tidy(value) for name, value in os.environ.items() if name.startswith("OTEL_")})
    warnings += [*_misspelt(os.environ), *_misnamed(saved, os.environ)]
    try:
        return settings_from(os.environ, half_set_up=half_set_up), warnings
    except SettingsError as error:  # a misspelt name is often why another setting is missing
        raise SettingsError("\n".join([str(error), *warnings])) from None


def settings_from(environment: Mapping[str, str], *, half_set_up: bool = False) -> Settings:
    given = {name: value for name in VARIABLES if (value := _tidy(environment.get(name, "")))}
    try:
        settings = AllSettings.model_validate(given)
    except ValidationError as error:
        faults = (_fault(str(fault["loc"][0]), fault["msg"], given) for fault in error.errors())
        raise SettingsError("\n".join(faults)) from None
    for name, value in settings:
        if isinstance(value, SecretStr) and name != "redis_url":  # whose password is registered by itself
            register_secret(value.get_secret_value())
    for name, value in environment.items():
        if _OTHER_SECRET.fullmatch(f"{name}={value}"):
            register_secret(value)
    for secret in trace_secrets(environment):
        register_secret(secret)
    if not half_set_up and (conflicts := list(_conflicts(settings))):
        raise SettingsError("\n".join(conflicts))
    return settings


def _fault(name: str, reason: str, given: Mapping[str, str]) -> str:
    """The value is not quoted, since a secret may have been pasted into the wrong line."""
    reason = (
        reason.removeprefix("Value error, ").replace("Input should", "it should").partition(", unable")[0]
    )
    if name == "THREADHAND_PORT" and given[name].startswith("tcp://"):
        reason = "Kubernetes set this for a Service named threadhand. Set it to 8080 in the container's env"
    elif " #" in given.get(name, ""):
        reason += ". Move the # comment to a line of its own"
    return f"{name}: {reason}."


def _conflicts(settings: Settings) -> Iterator[str]:
    for platform in PLATFORMS.values():
        yield from platform.conflicts(settings)
    if settings.model_name != BUILTIN_MODEL and not settings.has_model_server:
        yield "THREADHAND_MODEL needs OPENAI_API_KEY, or OPENAI_BASE_URL, unless it is builtin."
    has_spare_server = settings.has_model_server or settings.fallback_base_url or settings.fallback_api_key
    if settings.fallback_model not in (None, BUILTIN_MODEL) and not has_spare_server:
        yield "THREADHAND_FALLBACK_MODEL needs THREADHAND_FALLBACK_BASE_URL or THREADHAND_FALLBACK_API_KEY."
    if (settings.price_input is None) != (settings.price_output is None):
        yield "Set both THREADHAND_PRICE_INPUT and THREADHAND_PRICE_OUTPUT, or neither."
    if (settings.fallback_price_input is None) != (settings.fallback_price_output is None):
        yield "Set both THREADHAND_FALLBACK_PRICE_INPUT and THREADHAND_FALLBACK_PRICE_OUTPUT, or neither."


def _read_dotenv(path: Path, warnings: list[str]) -> dict[str, str]:
    if not path.is_file():
        return {}
    try:
        text = re.sub(r"\r\n?", "\n", decode(path.read_bytes()).text)
    except OSError as error:
        raise SettingsError(f".env cannot be read: {error.strerror}.") from None
    text = _UNSET.sub("", _COMMENT_FOR_VALUE.sub(r"\1", text))
    parsed = dotenv_values(stream=io.StringIO(text), interpolate=False)
    values = {name: value for name, value in parsed.items() if value is not None and "\0" not in name + value}
    multiline = "".join(value for value in values.values() if "\n" in value)
    for number, line in enumerate(text.split("\n"), start=1):
        name = line.strip().removeprefix("export ").partition("=")[0].strip("\"' \t")
        if name not in values and name not in multiline and not name.startswith("#"):
            warnings.append(f".env line {number} is not NAME=value, so it is ignored.")
    return {
        name.upper() if name.upper() in VARIABLES else name: _tidy(value) for name, value in values.items()
    }


def _tidy(value: str) -> str:
    """Without stray spaces, or the quotes that `docker run --env-file` and word processors leave."""
    value = value.strip()
    return value[1:-1].strip() if len(value) > 1 and value[0] + value[-1] in _QUOTE_PAIRS else value


def _misspelt(environment: Mapping[str, str]) -> Iterator[str]:
    by_ending = {name.removeprefix("THREADHAND_"): name for name in VARIABLES}
    for name in sorted(environment):
        if name.upper().startswith("THREADHAND_") and name not in VARIABLES:
            close = nearest(name[len("THREADHAND_") :], by_ending)
            advice = f"Did you mean {by_ending[close]}?" if close else ".env.example lists the settings."
            yield f"{name} is no setting, so it is ignored. {advice}"


def _misnamed(saved: Mapping[str, str], environment: Mapping[str, str]) -> Iterator[str]:
    """Lines of `.env` such as OPENAI_KEY. One may be for an operator's tool, so it must be close."""
    unset = [name for name in VARIABLES if name not in environment]
    for name, value in saved.items():
        if value and name not in VARIABLES and not name.upper().startswith("THREADHAND_"):
            kin = [other for other in unset if other.partition("_")[0] == name.upper().partition("_")[0]]
            close = nearest(f"THREADHAND_{name}", unset, cutoff=1) or nearest(name, kin, cutoff=0.8)
            if close := close or nearest(name, unset, cutoff=0.92):
                yield f"{name} in .env is no setting of Threadhand's. Did you mean {close}?"
