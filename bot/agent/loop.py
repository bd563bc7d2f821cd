"""The agent loop. If the transcript ends in tool calls, settle them; otherwise ask the model.

That one rule also resumes a turn after a crash or an approval.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from bot.agent.arguments import parse_arguments
from bot.agent.context import ApprovalNeeded, Policy, TurnFailed
from bot.agent.fitting import fit
from bot.agent.prompt import LAST_PASS, Prompt, as_data, said
from bot.agent.scope import Scope
from bot.agent.state import Answer, Step, Transcript
from bot.common.limits import CALLS_PER_STEP
from bot.messages import Message, ToolCall, ToolSchema
from bot.model.profile import ReplyContext
from bot.model.protocol import ModelError, ModelReply, ModelRequest, TextSink, Unseen
from bot.model.slips import asks_to_see_a_call
from bot.model.text_calls import recover_calls
from bot.model.tokens import estimate_request, output_limit
from bot.tool import ToolError

_OVERFLOW_RETRIES = 3
_REPEATED = "You made this very call before. Change the arguments, use another tool, or answer."


async def converse(scope: Scope, prompt: Prompt, sink: TextSink | None = None) -> Answer:
    transcript = scope.turn.state.transcripts.setdefault(scope.path, Transcript())
    while transcript.answer is None:
        if transcript.messages and transcript.messages[-1].tool_calls:
            await _settle_calls(scope, transcript)
        else:
            await _ask_model(scope, transcript, prompt, sink or Unseen())
        await scope.turn.save()
    return transcript.answer


async def _ask_model(scope: Scope, transcript: Transcript, prompt: Prompt, sink: TextSink) -> None:
    state = scope.turn.state
    policy = await scope.turn.policy()
    grants = scope.grants(policy).values() if prompt.with_tools else ()
    tools = [policy.profile.offer(grant.tool.schema, prompt.question) for grant in grants]
    messages = transcript.messages
    last_pass = transcript.going_in_circles or state.rounds >= policy.max_rounds
    if last_pass and tools:
        messages = [*messages, Message(role="user", content=LAST_PASS)]
    offered = [] if last_pass else tools

    async def ask(prompt: Prompt, messages: Sequence[Message], sink: TextSink) -> ModelReply:
        reply = await _complete(scope, prompt, messages, offered, sink)
        if not last_pass:
            return reply
        # With no tools on offer, a server passes a call on as text.
        text, _ = recover_calls(reply.message.content, {tool.name: tool for tool in tools})
        return replace(reply, message=Message(role="assistant", content=text))

    async def ask_again(reminder: str) -> ModelReply:
        if not messages:  # some chat templates refuse two user messages in a row
            return await ask(prompt.adding(f"({reminder})"), (), Unseen())
        content = f"{reminder} {LAST_PASS}" if last_pass else reminder
        return await ask(prompt, [*transcript.messages, Message(role="user", content=content)], Unseen())

    reply = await ask(prompt, messages, sink)
    context = _reply_context(scope, policy, prompt, messages, offered, ask_again)
    reply = await policy.profile.revise(reply, context)

    if reply.message.tool_calls:
        sink.reset()
        state.rounds += 1
        transcript.messages.append(reply.message)
    elif text := reply.message.content.strip():
        if transcript.said_already.strip() not in text:
            text = transcript.said_already + text
        if reply.notice:
            state.notices.append(reply.notice)
        transcript.answer = Answer(text=text, cut_short=reply.hit_output_limit)
    elif reply.hit_output_limit:
        raise TurnFailed("The model used up its output allowance before it answered. Try a smaller question.")
    else:
        raise TurnFailed("The model kept calling tools and never reached an answer. Try a smaller question.")


def _reply_context(
    scope: Scope,
    policy: Policy,
    prompt: Prompt,
    messages: Sequence[Message],
    tools: Sequence[ToolSchema],
    ask_again: Callable[[str], Awaitable[ModelReply]],
) -> ReplyContext:
    async def ask_afresh(messages: Sequence[Message], tokens: int) -> ModelReply:
        request = ModelRequest(messages, [], min(tokens, scope.turn.max_output_tokens))
        return await (await scope.turn.model()).complete(request, Unseen())

    speaker = said(scope.turn.incoming.author.label, "")
    names = [tool.name for tool in tools]
    return ReplyContext(
        speaker=speaker,
        question=prompt.question.removeprefix(speaker),
        background=lambda: prompt.text.replace(prompt.clock, "").replace(prompt.question, ""),
        has_files=bool(prompt.attachments),
        is_follow_up=bool(prompt.dialogue),
        is_sub_agent=scope.depth > 0,
        transcript=messages,
        tools=names,
        read_only_tools=[name for name in names if not policy.grants[name].tool.runs_alone],
        preapproved_tools=[name for name in names if not policy.grants[name].ask],
        ask_again=ask_again,
        ask_afresh=ask_afresh,
    )


async def _complete(
    scope: Scope, prompt: Prompt, messages: Sequence[Message], tools: Sequence[ToolSchema], sink: TextSink
) -> ModelReply:
    """One model call. If the model refuses its length or its images, it is retried with less."""
    model = await scope.turn.model()
    wanted = scope.turn.max_output_tokens
    kept_free = min(wanted, model.context_tokens // 4)
    tool_tokens = estimate_request((), tools)
    room = model.context_tokens - kept_free - tool_tokens
    fitted = fit(prompt, messages, room)
    message_tokens = estimate_request(fitted, ())
    if message_tokens > room + kept_free // 2:  # the estimate is cautious, hence the leeway
        raise ModelError("overflow", f"too long for a window of {model.context_tokens} tokens")
    output = output_limit(model, message_tokens + tool_tokens, wanted)
    json_is_text = asks_to_see_a_call(prompt.question)

    for _ in range(_OVERFLOW_RETRIES):
        try:
            return await model.complete(ModelRequest(fitted, tools, output, json_is_text), sink)
        except ModelError as error:
            if error.fault == "no_images" and prompt.images:
                scope.turn.state.notices.append(prompt.drop_images())
            elif error.fault == "overflow":
                room, output = estimate_request(fitted, ()) // 2, max(min(output, kept_free) // 2, 256)
            else:
                raise
        sink.reset()
        fitted = fit(prompt, messages, room)
    return await model.complete(ModelRequest(fitted, tools, output, json_is_text), sink)


async def _settle_calls(scope: Scope, transcript: Transcript) -> None:
    calls = transcript.messages[-1].tool_calls
    policy = await scope.turn.policy()
    tools = {name: grant.tool for name, grant in policy.grants.items()}
    acts = [call.name in tools and tools[call.name].side_effects for call in calls]
    alone = [call.name in tools and tools[call.name].runs_alone for call in calls]
    earlier = [[_signature(call) for call in message.tool_calls] for message in transcript.messages[:-1]]
    signatures = [_signature(call) for call in calls]
    # Identical calls within one reply count as repeats only if they have side effects.
    repeats = [
        sum(signature in reply for reply in earlier) + (acts[index] and signature in signatures[:index])
        for index, signature in enumerate(signatures)
    ]

    async def settle(index: int) -> Step:
        call, key = calls[index], f"{len(transcript.messages)}.{index}"
        if index >= CALLS_PER_STEP:
            return _not_run(call, f"at most {CALLS_PER_STEP} calls go in one step.")
        if repeats[index] > (0 if acts[index] else 1):
            transcript.going_in_circles |= repeats[index] > 1
            return _not_run(call, "this call has its result above.")
        try:
            arguments = parse_arguments(call.arguments)
        except ToolError as error:
            return scope.record_failure(call.name, key, str(error))
        return await scope.call(call.name, arguments, key)

    together = [index for index in range(len(calls)) if not alone[index]]
    steps = dict(zip(together, await _run_together([settle(index) for index in together]), strict=True))
    ordered = [steps.get(index) or await settle(index) for index in range(len(calls))]
    if all(step.direct and step.ok for step in ordered):
        transcript.answer = direct_answer(ordered)
        return
    if all(acts) and all(step.ok for step in ordered):  # text written beside actions is part of the answer
        transcript.said_already += f"{transcript.messages[-1].content.strip()}\n\n".lstrip()
    for call, step, repeated in zip(calls, ordered, repeats, strict=True):
        content = as_data(step.output)
        content = content + policy.profile.hint(step.output) if step.ok else f"Failed: {content}"
        content += f"\n{_REPEATED}" if repeated else ""
        transcript.messages.append(Message(role="tool", tool_call_id=call.id, content=content))


def _not_run(call: ToolCall, reason: str) -> Step:
    return Step(tool=call.name, input={}).end("failed", f"Not run: {reason}")


def direct_answer(steps: Sequence[Step]) -> Answer:
    text = "\n\n".join(step.display or step.output for step in steps)
    return Answer(text=text, files=tuple(file for step in steps for file in step.files if file.overflow))


async def _run_together(calls: Sequence[Awaitable[Step]]) -> list[Step]:
    """A call that needs approval lets the others finish first."""
    if len(calls) == 1:
        return [await calls[0]]
    results = await asyncio.gather(*calls, return_exceptions=True)
    errors = [result for result in results if isinstance(result, BaseException)]
    if errors:
        raise min(errors, key=lambda error: isinstance(error, ApprovalNeeded))
    return [result for result in results if isinstance(result, Step)]


def _signature(call: ToolCall) -> tuple[str, object]:
    try:
        return call.name, parse_arguments(call.arguments)
    except ToolError:
        return call.name, call.arguments
