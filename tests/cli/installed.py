"""`python -m tests.cli.installed COMMAND` checks that an installed Threadhand answers by itself."""

import asyncio
import json
import sys
import tempfile
from pathlib import Path

from tests.fakes.model import Call, Calls, FakeModel, tool_results
from tests.harness import environment


async def check(command, folder):
    table = Path(folder, "prices.csv")
    table.write_text("item,price\ndesk,340\n")
    async with FakeModel() as model:
        model.script(Calls(Call("calculator", expression="2**10"), Call("python", code="6 * 7")))
        model.respond = lambda request: " and ".join(tool_results(request))
        process = await asyncio.create_subprocess_exec(
            *(command, "ask", "--json", "--file", table, "What are 2**10 and 6 * 7?"),
            # With no PATH it has only what was installed with it, the embedded Redis included.
            env=environment(model.env(), {"PATH": ""}, data_dir=folder),
            cwd=folder,
            stdout=asyncio.subprocess.PIPE,
        )
        printed, _ = await asyncio.wait_for(process.communicate(), 120)
    reply = json.loads(printed)
    assert process.returncode == 0, reply
    assert [step["output"] for step in reply["steps"]] == ["1024", "42"], reply
    assert "1024" in reply["answer"], reply
    assert "desk" in json.dumps(model.requests[0]), "the attached file was not read"
    print(f"{command} answered.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(check(Path(sys.argv[1]).absolute(), scratch))
