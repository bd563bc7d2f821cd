import uuid
from types import SimpleNamespace

from bot.agent.context import Grant, Policy
from bot.agent.scope import Scope
from tests.harness import ROOT
from tools.data.attachment import attachment
from tools.data.tool import data_tool
from tools.files.reading import read_attachment, read_dataset

EXAMPLES = ROOT / "examples/data"
_datasets = {}


def context_with(*tools, read=None):
    """For calling a tool by itself. `read` has what `read_attachment` gave, by the file's name."""
    read = read or {}

    async def policy():
        return Policy({tool.name: Grant(tool) for tool in tools}, max_rounds=1)

    async def load_attachment(name):
        return read[name][1]

    attachments = [found for found, _ in read.values()]
    turn = SimpleNamespace(policy=policy, attachments=attachments, load_attachment=load_attachment)
    return SimpleNamespace(scope=Scope(turn))


async def thread_context(files):
    return context_with(
        attachment, read={name: await read_attachment(name, data) for name, data in files.items()}
    )


async def make(filename, data=None, *, direct=False):
    if (filename, data) not in _datasets:
        _datasets[filename, data] = await read_dataset(filename, data or (EXAMPLES / filename).read_bytes())
    dataset = _datasets[filename, data]

    async def load():
        return dataset.blob

    return data_tool("lookup", "", dataset.shape, cache_key=uuid.uuid4().hex, load=load, return_direct=direct)


async def ask(filename, data=None, *, direct=False, **arguments):
    tool = await make(filename, data, direct=direct)
    return await tool.run(tool.arguments.model_validate(arguments), context_with(tool))


def body(text):
    """The rows of every table in the text, without their headers."""
    lines = text.split("\n")
    pairs = zip(lines, [*lines[1:], ""], strict=True)
    return [line[2:-2].split(" | ") for line, after in pairs if line.startswith("| ") and "|---" not in after]
