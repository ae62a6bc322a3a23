"""A small Hub on loopback, with the routes that a push and a download use.

To make it hang at a route:

    with hub.stalled_at("/commit/") as stall:
        ...                       # start the push
        stall.reached.wait(30)    # it hangs now, until the block ends or `stall.release()`
"""

import base64
import hashlib
import json
import re
import select
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote

from huggingface_hub import constants

WRITER, READER = "hf_mayWrite0123456789", "hf_mayOnlyRead0123456789"


@dataclass
class Repo:
    private: bool = True
    files: dict = field(default_factory=dict)
    commits: int = 0
    branches: dict = field(default_factory=dict)  # a name -> a Repo; `files` are those of main

    @property
    def head(self):
        return hashlib.sha1(repr(sorted(self.files.items())).encode()).hexdigest()


class Stall:
    def __init__(self, part):
        self.part = part
        self.reached, self.released = threading.Event(), threading.Event()
        self.dropped = threading.Event()  # the client hung up, and its request was not carried out

    def release(self):
        self.released.set()

    def hold(self, connection):
        """Whether the client is still there when the stall ends."""
        self.reached.set()
        while not select.select([connection], [], [], 0)[0]:
            if self.released.wait(0.01):
                return not select.select([connection], [], [], 0)[0]
        self.dropped.set()
        return False


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.large_files, self.requests = {}, {}, []
        self.outages = {}  # a part of a path -> the status that it answers with, as HTML
        self.before_commit = lambda: None
        self.stalls = []

    @contextmanager
    def stalled_at(self, part):
        """Requests whose path holds `part` get no answer during the block."""
        stall = Stall(part)
        self.stalls.append(stall)
        try:
            yield stall
        finally:
            self.stalls.remove(stall)
            stall.release()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        self.server.requests.append((self.path, token))
        stall = next((stall for stall in self.server.stalls if stall.part in f"{self.command} {self.path}"), None)
        if stall and not stall.hold(self.connection):
            return
        outage = next((status for part, status in self.server.outages.items() if part in self.path), None)
        status, reply = (outage, None) if outage else self.route(self.path.partition("?")[0], body, token)
        headers = {"Content-Type": "text/html" if outage else "application/json"}
        if isinstance(reply, tuple):
            data, headers = reply
        else:
            data = b"<html>Bad gateway</html>" if outage else json.dumps(reply).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(data))}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def route(self, path, body, token):
        hub = self.server
        if path.startswith("/upload/"):
            hub.large_files[path.removeprefix("/upload/")] = body
            return 200, {}
        if "/datasets/" in path:
            return self.dataset(path, body)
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
        if match := re.fullmatch(r"/([^/]+/[^/]+)/resolve/([^/]+)/(.+)", path):
            return self.download(*map(unquote, match.groups()))
        match = re.fullmatch(r"/api/models/([^/]+/[^/]+)(?:/(preupload|commit|revision|branch)/([^/]+))?", path)
        if not (match and (main := hub.repos.get(match[1]))):
            return 404, {"error": "Repository not found"}
        name, action, branch = match[1], match[2] or "revision", unquote(match[3] or "main")
        if action != "revision" and (token == READER or not name.startswith("me/")):
            return 403, {"error": "Forbidden"}
        if action == "branch":
            main.branches[branch] = Repo(main.private, dict(main.files))
            return 200, {}
        if not (repo := main if branch == "main" else main.branches.get(branch)):
            return 404, (b"{}", {"X-Error-Code": "RevisionNotFound"})
        if action == "revision":
            siblings = [{"rfilename": file, "size": len(data)} for file, data in repo.files.items()]
            return 200, {"id": name, "private": main.private, "sha": repo.head, "siblings": siblings}
        if action == "commit":
            return self.commit(name, repo, body)
        paths = [file["path"] for file in json.loads(body)["files"]]
        modes = {path: "lfs" if path.endswith(".model") else "regular" for path in paths}
        return 200, {"files": [{"path": p, "uploadMode": modes[p], "shouldIgnore": False} for p in paths]}

    def dataset(self, path, body):
        """The routes of the `datasets` client. A data set is public, and is in `repos` as datasets/owner/name."""
        name, action, revision, inside = re.fullmatch(
            r"(?:/api)?/(datasets/[^/]+/[^/]+)(?:/([\w-]+)/([^/]+)(?:/(.*))?)?", path
        ).groups()
        if not (main := self.server.repos.get(name)):
            return 404, (b"{}", {"X-Error-Code": "RepoNotFound"})
        revision, inside = unquote(revision or "main"), unquote(inside or "")
        branches = {"main": main, **main.branches}
        if not (repo := next((each for key, each in branches.items() if revision in (key, each.head)), None)):
            return 404, (b"{}", {"X-Error-Code": "RevisionNotFound"})
        if action == "resolve":
            return self.download(name, revision, inside)
        entries = {file: {"type": "file", "size": len(data)} for file, data in repo.files.items()}
        entries |= {file.rpartition("/")[0]: {"type": "directory"} for file in repo.files if "/" in file}
        listed = [entry | {"path": file, "oid": "0" * 40} for file, entry in entries.items()]
        if action == "paths-info":
            return 200, [entry for entry in listed if entry["path"] in parse_qs(body.decode()).get("paths", [])]
        if action == "tree":
            deep = "recursive=true" in self.path.lower()
            below = [entry for entry in listed if entry["path"].startswith(f"{inside}/".lstrip("/"))]
            found = [entry for entry in below if deep or entry["path"].rpartition("/")[0] == inside]
            return (200, found) if found else (404, (b"{}", {"X-Error-Code": "EntryNotFound"}))
        siblings = [{"rfilename": file} for file in repo.files]
        return 200, {"id": name.removeprefix("datasets/"), "sha": repo.head, "siblings": siblings}

    def download(self, name, revision, file):
        main = self.server.repos.get(name, Repo())
        for branch, repo in {"main": main, **main.branches}.items():
            if revision in (branch, repo.head) and file in repo.files:
                data = repo.files[file]
                headers = {"X-Repo-Commit": repo.head, "ETag": hashlib.sha1(data).hexdigest()}
                if part := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", "")):
                    return 206, (data[int(part[1]) : int(part[2]) + 1], headers)
                return 200, (data, headers)
        return 404, (b"{}", {"X-Error-Code": "EntryNotFound"})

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
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", hub.url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub-cache"))
        monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(tmp_path / "login" / "token"))
        for name in ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"):
            monkeypatch.delenv(name, raising=False)
        yield hub
