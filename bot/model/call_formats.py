"""The ways in which families of models write a tool call. A new one is a new row."""

import re

# What opens a call, and what closes it. The next opening, or the end of the text, closes it too.
BLOCKS = {
    "<tool_call>": "</tool_call>",  # Hermes, Qwen, GLM
    "<tools>": "</tools>",  # copied from the chat template, where it holds the schemas
    "<function=": "</function>",  # Llama 3.1, Qwen3-Coder
    "<function_call>": "</function_call>",  # Granite
    "<|tool_call|>": "<|/tool_call|>",  # Granite, Phi
    '<invoke name="': "</invoke>",  # MiniMax
    "<TOOLCALL>": "</TOOLCALL>",  # Nemotron
    "[TOOL_CALLS]": "</s>",  # Mistral
    "[TOOL_REQUEST]": "[END_TOOL_REQUEST]",  # LM Studio
    "<|python_tag|>": "<|eom_id|>",  # Llama 3
    "<|python_start|>": "<|python_end|>",  # Llama 4
    "<|tool_call_start|>": "<|tool_call_end|>",  # LFM
    "<|tool_call_begin|>": "<|tool_call_end|>",  # Kimi
    "<｜tool▁call▁begin｜>": "<｜tool▁call▁end｜>",  # DeepSeek
    "<|channel|>commentary to=": "<|call|>",  # gpt-oss
    "<|tool_call>": "<tool_call|>",  # Gemma 4
    "```tool_code": "```",  # Gemma 3, Gemini
}
# These stand around a group of calls.
WRAPPERS = (
    *("<function_calls>", "</function_calls>"),
    *("<minimax:tool_call>", "</minimax:tool_call>"),
    *("<|tool_calls_section_begin|>", "<|tool_calls_section_end|>"),
    *("<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>"),
)

# Inside a block is JSON, Python, or a name. After a name comes JSON, or arguments in one of these forms.
NAME = re.compile(r"\s*(?:<function=|function<｜tool▁sep｜>|call:)?([\w.:-]{1,100})")
ARGUMENTS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"<parameter=([\w-]+)>\n?(.*?)\n?(?:</parameter>|(?=<parameter=|</function>)|\Z)",
        r'<parameter name="([\w-]+)">(.*?)(?:</parameter>|\Z)',
        r"<arg_key>([\w-]+)</arg_key>\s*<arg_value>(.*?)(?:</arg_value>|\Z)",
    )
]
# Gemma 4 writes an object with bare keys, and this for a quotation mark.
GEMMA_QUOTE = '<|"|>'

# The keys of a call in JSON.
NAME_KEYS = ("name", "tool", "tool_name", "function", "action", "recipient_name")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "params", "input", "tool_input", "action_input")
ENVELOPE_KEYS = ("function", "function_call", "tool_call", "tool_calls")

# What models put around a tool's name: functions.date, functions.date:0, date<|channel|>commentary.
AROUND_NAME = re.compile(r"^(?:functions?|tools?|default_api)[.:/_]|(?::\d+|\.call|\(\)|<\|.*)$", re.DOTALL)
