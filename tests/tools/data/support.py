from types import SimpleNamespace

from bot.agent.context import Grant, Policy
from bot.agent.scope import Scope
from tools.data.attachment import attachment
from tools.files.reading import read_attachment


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
