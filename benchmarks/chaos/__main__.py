"""python -m benchmarks.chaos [--cluster] [--seed N]. Exits with 1 if the promise was broken."""

import argparse
import asyncio
import json
import shutil
import sys
import tempfile
from dataclasses import asdict, fields
from pathlib import Path

from benchmarks.chaos.run import Plan, run


def read_plan() -> Plan:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chaos", description=__doc__)
    for field in fields(Plan):
        option = f"--{field.name.replace('_', '-')}"
        if field.type is bool:
            parser.add_argument(option, action="store_true")
        else:
            parser.add_argument(option, type=field.type, default=field.default, help="default: %(default)s")
    plan = Plan(**vars(parser.parse_args()))
    if not 0 < plan.threads <= plan.messages:
        parser.error("--threads must be from 1 to --messages")
    if not all(2 <= size <= 10 for size in (plan.replicas, plan.other_replicas)):
        parser.error("replicas must be from 2, so that one outlives a kill, to 10, which is Slack's limit")
    return plan


def main() -> int:
    plan = read_plan()
    folder = Path(tempfile.mkdtemp(prefix="threadhand-chaos-"))
    print(f"Logs are in {folder}, and are kept if the run fails.", file=sys.stderr)
    report = asyncio.run(run(plan, folder))
    print(json.dumps({"plan": asdict(plan), **asdict(report)}, indent=2))
    if not report.tally.promise_kept:
        return 1
    shutil.rmtree(folder)
    return 0


if __name__ == "__main__":
    sys.exit(main())
