from adapters.terminal.session import local_file
from tests.fakes.model import prompt_text
from tests.harness import ROOT

HANDBOOK = ROOT / "examples/docs/handbook.md"
VACATION = "How many days of vacation do employees get?"


async def add_handbook(say, command="/docs add"):
    return await say(command, [local_file(str(HANDBOOK))])


def written(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return local_file(str(folder / name))


def titles(outcome):
    return [source.title for source in outcome.sources]


def last_prompt(model):
    return prompt_text(model.requests[-1])
