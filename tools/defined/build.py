"""Makes a definition into the same Tool as any other."""

from collections.abc import Awaitable, Callable

from bot.channel.toolkit import Definition
from bot.tool import Tool
from tools.data.tool import data_tool
from tools.defined.agents import agent_tool
from tools.defined.chains import chain_tool
from tools.defined.schema import SPECS, AgentSpec, ChainSpec, DataSpec, Spec


def spec_of(definition: Definition) -> Spec:
    return SPECS[definition.kind].model_validate(definition.fields["spec"])


def build_stored(definition: Definition) -> Tool:
    spec = spec_of(definition)
    if isinstance(spec, DataSpec):
        shape = definition.fields["shape"]
        return build_data(definition.name, spec, shape, definition.content_id, definition.load_content)
    return build_composite(definition.name, spec)


def build_data(
    name: str, spec: DataSpec, shape: str, content_id: str, load: Callable[[], Awaitable[bytes]]
) -> Tool:
    description = spec.description or f"The team's {name.replace('_', ' ')} data."
    return data_tool(name, description, shape, cache_key=content_id, load=load, return_direct=spec.direct)


def build_composite(name: str, spec: AgentSpec | ChainSpec) -> Tool:
    return agent_tool(name, spec) if isinstance(spec, AgentSpec) else chain_tool(name, spec)
