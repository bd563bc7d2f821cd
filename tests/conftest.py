import gc
import os

from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.fixtures"]

# Modules and collected tests live to the end, so searching them for garbage only makes pauses.
gc.set_threshold(50_000)


def pytest_collection_finish():
    gc.freeze()


settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=100,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Slack's SDK would send loopback requests through a proxy, and a developer's own settings must not leak in.
_OURS = (
    "THREADHAND_",
    "OPENAI_",
    "SLACK_",
    "DISCORD_",
    "REDIS_",
    "LISTEN_API",
    "SERPAPI_",
    "BRAVE_",
    "SEARXNG_",
    "OPEN_METEO_",
    "OTEL_",
)
for _name in list(os.environ):
    if _name.upper().endswith("_PROXY") or _name.startswith(_OURS):
        del os.environ[_name]
