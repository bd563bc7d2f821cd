"""Measures what a turn costs, and prints each figure beside its target."""

from benchmarks.cost import (
    charts,
    cpu,
    crowd,
    growth,
    idle,
    joins,
    latency,
    limits,
    memory,
    prompt,
    schedules,
    scripts,
    startup,
)
from benchmarks.cost.command import main

if __name__ == "__main__":
    main(
        "cost",
        __doc__,
        (
            cpu,
            latency,
            crowd,
            limits,
            growth,
            idle,
            schedules,
            scripts,
            prompt,
            startup,
            charts,
            joins,
            memory,
        ),
        long=["memory"],
    )
