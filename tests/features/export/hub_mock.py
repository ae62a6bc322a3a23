"""A small Hub on loopback, with the routes that a push uses."""

import base64
import hashlib
import json
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub

WRITER, READER = "hf_mayWrite0123456789", "hf_mayOnlyRead0123456789"


@dataclass
class Repo:
    private: bool = True
    files: dict = field(default_factory=dict)
    commits: int = 0

    @property
    def head(self):
        return hashlib.sha1(repr(sorted(self.files.items())).encode()).hexdigest()


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.large_files, self.requests = {}, {}, []
        self.outages = {}  # a part of a path -> the status that it answers with, as HTML
        self.before_commit = lambda: None


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        self.server.requests.append((self.path, token))
        outage = next((status for part, status in self.server.outages.items() if part in self.path), None)
        status, reply = (outage, None) if outage else self.route(self.path.partition("?")[0], body, token)
        data = b"<html>Bad gateway</html>" if outage else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if outage else "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = answer

    def route(self, path, body, token):
        hub = self.server
        if path.startswith("/upload/"):
            hub.large_files[path.removeprefix("/upload/")] = body
            return 200, {}
        if token not in (WRITER, READER):
            return 401, {"error": "Invalid credentials in Authorization header"}
        if path == "/api/whoami-v2":
            return 200, {"name": "me"}
        if path == "/api/validate-yaml":
            return 200, {"errors": [], "warnings": []}
        if path == "/api/repos/create":
            return self.create(json.loads(body), token)
        if path.endswith("/objects/batch"):
            wanted = json.loads(body)["objects"]
            objects = [o | {"actions": {"upload": {"href": f"{hub.url}/upload/{o['oid']}"}}} for o in wanted]
            return 200, {"transfer": "basic", "objects": objects}
        match = re.fullmatch(r"/api/models/([^/]+/[^/]+)(?:/(preupload|commit)/main)?", path)
        if not (match and (repo := hub.repos.get(match[1]))):
            return 404, {"error": "Repository not found"}
        if not match[2]:
            siblings = [{"rfilename": name} for name in repo.files]
            return 200, {"id": match[1], "private": repo.private, "sha": repo.head, "siblings": siblings}
        if token == READER or not match[1].startswith("me/"):
            return 403, {"error": "Forbidden"}
        if match[2] == "commit":
            return self.commit(match[1], repo, body)
        paths = [file["path"] for file in json.loads(body)["files"]]
        modes = {path: "lfs" if path.endswith(".model") else "regular" for path in paths}
        return 200, {"files": [{"path": p, "uploadMode": modes[p], "shouldIgnore": False} for p in paths]}

    def create(self, asked, token):
        name = f"{asked['organization'] or 'me'}/{asked['name']}"
        reply = {"url": f"{self.server.url}/{name}"}
        if token == READER or not name.startswith("me/"):
            return 403, {"error": "You don't have the rights to create a model under this namespace"}
        if name in self.server.repos:
            return 409, reply | {"error": "You already created this model repo"}
        self.server.repos[name] = Repo(asked.get("visibility") == "private" or asked.get("private") is True)
        return 200, reply

    def commit(self, name, repo, body):
        self.server.before_commit()
        header, *operations = map(json.loads, body.splitlines())
        if header["value"].get("parentCommit", repo.head) != repo.head:
            return 412, {"error": "A commit has happened since"}
        for operation in operations:
            kind, file = operation["key"], operation["value"]
            if kind == "deletedFile":
                del repo.files[file["path"]]
            elif kind == "lfsFile":
                repo.files[file["path"]] = self.server.large_files[file["oid"]]
            else:
                repo.files[file["path"]] = base64.b64decode(file["content"])
        repo.commits += 1
        return 200, {"commitUrl": f"{self.server.url}/{name}/commit/{repo.head}", "commitOid": repo.head}


@contextmanager
def running_hub():
    with Hub() as hub:
        threading.Thread(target=hub.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        yield hub
        hub.shutdown()


@contextmanager
def hub_in_use(monkeypatch, tmp_path):
    """This process's Hub client talks to the mock, and finds no login."""
    with running_hub() as hub:
        monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setattr(huggingface_hub.constants, "HF_TOKEN_PATH", str(tmp_path / "login" / "token"))
        for name in ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"):
            monkeypatch.delenv(name, raising=False)
        yield hub
