"""Makes a stored definition into the same Tool as any other."""

from bot.channel.toolkit import Definition
from bot.tool import Tool
from tools.data.tool import data_tool
from tools.defined.composite import composite_tool
from tools.defined.schema import SPECS, DataSpec, Spec


def spec_of(definition: Definition) -> Spec:
    return SPECS[definition.kind].model_validate(definition.fields["spec"])


def build_stored(definition: Definition) -> Tool:
    name, spec = definition.name, spec_of(definition)
    if not isinstance(spec, DataSpec):
        return composite_tool(name, spec)
    shape, key, load = definition.fields["shape"], definition.content_id, definition.load_content
    return data_tool(name, spec.description, shape, cache_key=key, load=load, return_direct=spec.direct)
