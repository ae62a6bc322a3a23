"""llama-server on loopback, with one GGUF."""

import http.client
import json
import os
import secrets
import socket
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.engines.worker.child import Child

_HOST = "127.0.0.1"
# The model is never run, so it gets as little of everything as it may.
_SMALLEST = ("--no-warmup", "--ctx-size", "64", "--parallel", "1", "--threads", "1", "--n-gpu-layers", "0")


class Server(Child):
    def __init__(self, program: str, model: bytes, preset: str | None) -> None:
        """Returns once it answers."""
        # Windows cannot remove a file that the server has mapped. There it goes with the worker's temporary folder.
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = Path(folder, "vocabulary.gguf")
            path.write_bytes(model)
            self._start(program, path, preset)

    def _start(self, program: str, model: Path, preset: str | None) -> None:
        with socket.socket() as probe:
            probe.bind((_HOST, 0))
            port = probe.getsockname()[1]
        self._key = secrets.token_hex()  # or any web page that is open could call it
        command = [program, "--model", str(model), "--host", _HOST, "--port", str(port), *_SMALLEST]
        if preset:
            command += ["--override-kv", f"tokenizer.ggml.pre=str:{preset}"]
        variables = {name: value for name, value in os.environ.items() if not name.startswith("LLAMA_")}
        super().__init__(command, variables | {"LLAMA_API_KEY": self._key})
        self._connection = http.client.HTTPConnection(_HOST, port)
        while not self._is_ready():
            if self.process.poll() is not None:
                raise self.why_it_ended()
            time.sleep(0.01)

    def tokenize(self, text: str, add_special: bool) -> list[int]:
        return self._post("/tokenize", {"content": text, "add_special": add_special, "parse_special": True})["tokens"]

    def detokenize(self, ids: list[int]) -> str:
        return self._post("/detokenize", {"tokens": ids})["content"]

    def _is_ready(self) -> bool:
        try:
            return self._request("GET", "/health")[0] == 200
        except OSError:
            return False

    def _post(self, path: str, body: Json) -> Any:
        for _ in range(2):  # it closes a connection that was idle for some seconds
            try:
                status, answer = self._request("POST", path, json.dumps(body).encode())
            except OSError:
                continue
            if status != 200:
                raise ExplorerError(f"llama-server answered with the status {status}: {answer[:300]}")
            return json.loads(answer)
        raise self.why_it_ended()

    def _request(self, method: str, path: str, body: bytes | None = None) -> tuple[int, str]:
        headers = {"Authorization": f"Bearer {self._key}", "Content-Type": "application/json"}
        try:
            self._connection.request(method, path, body, headers)
            response = self._connection.getresponse()
            return response.status, response.read().decode(errors="replace")
        except OSError:
            self._connection.close()
            raise

    def stop(self) -> None:
        self._connection.close()
        super().stop()
