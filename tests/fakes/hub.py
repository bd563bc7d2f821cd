"""A loopback Hugging Face hub. Like the real one, it redirects: large files to a store at another origin."""

import asyncio
import hashlib
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import TestServer

LARGE_FILES = (".gguf", ".safetensors")


class FakeHub:
    def __init__(self):
        self.url = ""
        self.files = {}  # "owner/repo/name": content
        self.token = None  # when set, every repository is private
        self.requests = 0
        self.downloads = []  # (file, the first byte sent)
        self.cut_after = None  # each large download breaks off after so many bytes
        self.stall_after = None  # or waits there until `resume` is set
        self.resume = asyncio.Event()
        self.honours_ranges = True
        self.damages = False
        self._store_url = ""

    def publish(self, repo, files):
        self.files |= {f"{repo}/{name}": content for name, content in files.items()}

    def digest(self, file):
        content = self.files[file]
        if file.endswith(LARGE_FILES):
            return hashlib.sha256(content).hexdigest()
        return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()

    @asynccontextmanager
    async def running(self):
        hub, store = web.Application(), web.Application()
        hub.router.add_get("/api/resolve-cache/{file:.+}", self._small_file)
        hub.router.add_get("/{owner}/{repo}/resolve/main/{name:.+}", self._resolve)
        store.router.add_get("/{file:.+}", self._large_file)
        async with TestServer(hub) as hub_server, TestServer(store) as store_server:
            self.url = f"http://127.0.0.1:{hub_server.port}"
            self._store_url = f"http://127.0.0.1:{store_server.port}"
            try:
                yield self
            finally:
                self.resume.set()

    async def _resolve(self, request):
        self.requests += 1
        repo = "{owner}/{repo}/".format_map(request.match_info)
        file = repo + request.match_info["name"]
        allowed = self.token is None or request.headers.get("Authorization") == f"Bearer {self.token}"
        if not allowed or not any(known.startswith(repo) for known in self.files):
            return web.Response(status=401, headers={"X-Error-Code": "RepoNotFound"})
        if file not in self.files:
            return web.Response(status=404, headers={"X-Error-Code": "EntryNotFound"})
        if not file.endswith(LARGE_FILES):
            return web.Response(status=307, headers={"Location": f"/api/resolve-cache/{file}"})
        headers = {
            "Location": f"{self._store_url}/{file}",
            "X-Linked-Size": str(len(self.files[file])),
            "X-Linked-Etag": f'"{self.digest(file)}"',
        }
        return web.Response(status=302, headers=headers)

    async def _small_file(self, request):
        file = request.match_info["file"]
        return web.Response(body=self.files[file], headers={"ETag": f'"{self.digest(file)}"'})

    async def _large_file(self, request):
        if "Authorization" in request.headers:
            return web.Response(status=400, text="A signed address takes no other credentials")
        file = request.match_info["file"]
        content = self.files[file][::-1] if self.damages else self.files[file]
        start = (request.http_range.start or 0) if self.honours_ranges else 0
        if start >= len(content):
            return web.Response(status=416)
        self.downloads.append((file, start))
        response = web.StreamResponse(status=206 if start else 200)
        response.content_length = len(content) - start
        if start:
            response.headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
        await response.prepare(request)
        rest = content[start:]
        if self.cut_after is not None and self.cut_after < len(rest):
            await response.write(rest[: self.cut_after])
            await asyncio.sleep(0.05)  # the client may drop what it has not read when the line breaks
            request.transport.close()
            return response
        if (pause := self.stall_after) is not None:
            await response.write(rest[:pause])
            await self.resume.wait()
            rest = rest[pause:]
        await response.write(rest)
        return response
