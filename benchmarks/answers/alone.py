"""The model with no tools and no system prompt."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from openai import AsyncOpenAI

from benchmarks.answers.case import OUTPUT_TOKENS, WAIT_SECONDS, Attempt, Case, Contender, Server


@asynccontextmanager
async def contender(server: Server) -> AsyncIterator[Contender]:
    async with AsyncOpenAI(base_url=server.base_url, api_key=server.api_key, timeout=WAIT_SECONDS) as client:

        async def attempt(case: Case) -> Attempt:
            reply = await client.chat.completions.create(
                model=server.model,
                messages=[{"role": "user", "content": case.question}],
                max_completion_tokens=OUTPUT_TOKENS,
            )
            return Attempt(
                answer=reply.choices[0].message.content or "",
                model_calls=1,
                input_tokens=reply.usage.prompt_tokens if reply.usage else 0,
                output_tokens=reply.usage.completion_tokens if reply.usage else 0,
            )

        yield attempt
