import subprocess
import sys

from tests.harness import ROOT

# Run in a fresh interpreter, since the SDK is imported only once in each.
_PROGRAM = """
import sys
from bot.model.sdk import import_openai_lightly

import_openai_lightly()
assert "openai" in sys.modules
import bot.model.transport
assert "openai.types.responses.response" not in sys.modules
assert "openai.types.batch" not in sys.modules

# An operator's tool can still use all of it.
import openai
client = openai.OpenAI(api_key="unused", base_url="http://127.0.0.1:1")
assert client.responses.create and client.chat.completions.create and client.embeddings.create
from openai.types import Batch
assert openai.types.responses.Response.model_fields["id"]
assert not hasattr(openai.types, "Absent")
"""


def test_the_sdks_types_load_only_when_they_are_used():
    subprocess.run([sys.executable, "-c", _PROGRAM], cwd=ROOT, check=True)
