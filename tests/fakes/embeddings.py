"""A strict stand-in for OpenAI's /embeddings. Texts are close when they share words of one group."""

import re

from aiohttp import web

_MEANINGS = ({"vacation", "furlough"}, {"laptop", "laptops", "notebook"}, {"hotel", "lodging"})
_PARAMETERS = {"model", "input", "encoding_format", "dimensions", "user"}


class FakeEmbeddings:
    name, api_key = "fake-embedding", "sk-fake-embedding-key"

    def __init__(self):
        self.models = [self.name, "other-embedding"]
        self.inputs = []  # of each request that was answered
        self.tokens = 0
        self.broken = None  # makes the response in place of the real one

    async def __aenter__(self):
        app = web.Application()
        app.router.add_post("/v1/embeddings", self._embed)
        self._runner = web.AppRunner(app, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def env(self):
        return {
            "THREADHAND_EMBEDDING_MODEL": self.name,
            "THREADHAND_EMBEDDING_BASE_URL": f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1",
            "THREADHAND_EMBEDDING_API_KEY": self.api_key,
        }

    async def _embed(self, request):
        body = await request.json()
        texts = body["input"]
        if self.broken:
            return self.broken()
        if request.headers.get("Authorization") != f"Bearer {self.api_key}":
            return _error(401, "Incorrect API key provided.")
        if body["model"] not in self.models:
            return _error(404, "The model does not exist.")
        if body.keys() - _PARAMETERS or body.get("encoding_format", "float") != "float":
            return _error(400, "Unrecognized request argument.")
        if not 0 < len(texts) <= 2048 or not all(0 < len(text) <= 4 * 8192 for text in texts):
            return _error(400, "'$.input' is invalid.")
        self.inputs.append(texts)
        tokens = sum(len(text) // 4 + 1 for text in texts)
        self.tokens += tokens
        data = [{"object": "embedding", "index": n, "embedding": _vector(t)} for n, t in enumerate(texts)]
        usage = {"prompt_tokens": tokens, "total_tokens": tokens}
        return web.json_response(
            {"object": "list", "data": data[::-1], "model": body["model"], "usage": usage}
        )


def _vector(text):
    words = re.findall(r"\w+", text.lower())
    return [0.05, *(float(sum(word in group for word in words)) for group in _MEANINGS)]


def _error(status, message):
    return web.json_response({"error": {"message": message, "type": "invalid_request_error"}}, status=status)
