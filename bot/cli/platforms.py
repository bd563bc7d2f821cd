"""The registered platforms. None of their SDKs is imported here."""

from importlib import import_module

from adapters import PLATFORM_NAMES
from bot.config import Settings
from bot.platform import Platform

PLATFORMS: dict[str, Platform] = {
    name: import_module(f"adapters.{name}.platform").PLATFORM for name in PLATFORM_NAMES
}
# The core's settings together with every platform's.
AllSettings: type[Settings] = type("AllSettings", tuple(each.settings for each in PLATFORMS.values()), {})


def enabled_platforms(settings: Settings) -> dict[str, Platform]:
    values = settings.model_dump(by_alias=True)
    return {name: platform for name, platform in PLATFORMS.items() if values.get(platform.token_variable)}
