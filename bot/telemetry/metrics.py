"""The figures behind /metrics."""

from collections.abc import Container, Iterable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

from bot.messages import Outcome, Span, Usage, walk

_SECONDS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 80, 160, 320)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, about: str, *labels: str) -> Counter:
            return Counter(f"threadhand_{name}", about, labels, registry=registry)

        def gauge(name: str, about: str, *labels: str) -> Gauge:
            return Gauge(f"threadhand_{name}", about, labels, registry=registry)

        def histogram(name: str, about: str, *labels: str) -> Histogram:
            return Histogram(f"threadhand_{name}", about, labels, buckets=_SECONDS, registry=registry)

        self.turns = counter("turns", "Messages dealt with, by outcome", "platform", "outcome")
        self.questions = counter(
            "questions", "Questions, by whether they were answered", "platform", "result"
        )
        self.votes = counter("votes", "Votes cast on answers", "platform", "vote")
        self._tool_calls = counter("tool_calls", "Calls of tools, by how they ended", "tool", "status")
        self._tokens = counter("tokens", "Tokens of model calls", "direction")
        self._cost = counter("cost_usd", "Dollars spent on models whose price is known")
        self._latency = histogram("turn_seconds", "From accepting a message to its delivery", "platform")
        self._model_latency = histogram("model_seconds", "Each try of a model call", "model", "outcome")
        self._first_token = histogram("model_first_token_seconds", "Until a reply's first token", "model")
        self.running = gauge("running_turns", "Turns that this process is working on")
        self.inbox_depth = gauge("inbox_depth", "Unfinished messages, on all replicas together", "platform")
        self.inbox_age = gauge("inbox_oldest_seconds", "Age of the oldest unfinished message", "platform")

    def count_turn(self, platform: str, outcome: str, seconds: float) -> None:
        self.turns.labels(platform, outcome).inc()
        self._latency.labels(platform).observe(seconds)

    def count_steps(self, outcome: Outcome, tools: Container[str]) -> None:
        for _, step in walk(outcome.steps):
            if step.tool in tools:  # a model can make up any number of names
                self._tool_calls.labels(step.tool, step.status).inc()

    def count_model_calls(self, spans: Iterable[Span]) -> None:
        for span in spans:
            if span.kind in ("model", "embeddings"):
                self._model_latency.labels(span.name, span.error or "ok").observe(span.ms / 1000)
            if span.first_token_ms is not None:
                self._first_token.labels(span.name).observe(span.first_token_ms / 1000)

    def count_usage(self, usage: Usage) -> None:
        self._tokens.labels("input").inc(usage.input_tokens)
        self._tokens.labels("output").inc(usage.output_tokens)
        self._cost.inc(usage.cost_usd or 0)

    def render(self) -> bytes:
        return generate_latest(self._registry)
