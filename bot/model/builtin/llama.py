"""The child process that runs llama.cpp's OpenAI-compatible server."""

import math
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import xllamacpp  # type: ignore[import-untyped]

from bot.model.builtin.child import report, take_job

_ERRORS_ONLY = 1
_IDLE_CONVERSATIONS_MIB = 1024


def _thread_count() -> int:
    """llama.cpp counts the machine's cores, and crawls if a container lets it use fewer."""
    cores = os.cpu_count() or 1
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else cores
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        usable = min(usable, math.ceil(int(quota) / int(period)))
    return min(usable, max(4, cores // 2), 16)  # hyperthreads and efficiency cores do not help


def _parameters(job: dict[str, Any]) -> Any:
    params = xllamacpp.CommonParams()
    params.model.path = job["weights"]
    params.model_alias = {job["name"]}
    params.n_ctx = job["context_tokens"] * job["slots"]
    params.n_parallel = job["slots"]
    params.cache_ram_mib = _IDLE_CONVERSATIONS_MIB
    params.slot_save_path = job["prompts"] + os.sep
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _thread_count()
    params.n_batch = params.n_ubatch = 128  # a stopped turn is noticed between batches
    params.fit_params = False
    params.warmup = False
    params.verbosity = _ERRORS_ONLY

    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [job["api_key"]]
    params.ui = False

    params.use_jinja = True
    params.chat_template = job["template"]
    params.enable_reasoning = 0
    params.default_template_kwargs = {"enable_thinking": "false"}
    params.sampling.temp = 0.0
    params.sampling.seed = 0
    return params


if __name__ == "__main__":
    try:
        server = xllamacpp.Server(_parameters(take_job()))
    except RuntimeError:
        sys.exit(1)  # llama.cpp has logged the cause, which a traceback would bury
    report(server.listening_address)
    threading.Event().wait()
