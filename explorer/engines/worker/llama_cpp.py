"""llama.cpp: llama-server on loopback, with a GGUF's own fields or those that the converter would write.

`tokenizers` makes the edits, names the ids and judges the presets.
"""

import http.client
import json
import os
import random
import re
import secrets
import socket
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError, NotApplicable
from explorer.core.inputs import Conversation, Input
from explorer.core.probes import text_probes
from explorer.engines.protocol import Description, Preset, Source
from explorer.engines.worker import child
from explorer.engines.worker.adapter import Output, read_json
from explorer.engines.worker.adapters import Tokenizers
from explorer.engines.worker.child import Child
from explorer.engines.worker.templates import NO_TEMPLATE
from explorer.formats.gguf_file import predict_header, with_empty_model
from explorer.formats.gguf_header import GGUF_FILE, TEMPLATE, Header, parse_header
from explorer.formats.pipeline import is_byte_level
from explorer.formats.presets import likeliest_first

_HOST = "127.0.0.1"
# The model is never run, so it gets as little of everything as it may.
_SMALLEST = ("--no-warmup", "--ctx-size", "64", "--parallel", "1", "--threads", "1", "--n-gpu-layers", "0")
_FOR_TEMPLATES = ("--jinja", "--no-prefill-assistant")  # or it would leave a last answer open, to go on with it
_FIRST_PROBES = 500  # the presets are ranked on these, and only one that passes gets the rest
_MOST_ENTRIES = 500
_found: dict[int, Preset] = {}  # by the vocabulary and the pre-tokenizer, so that an added token starts no search


class Server(Child):
    def __init__(self, program: str, model: bytes, preset: str | None, flags: Sequence[str] = ()) -> None:
        """Starts the server, and returns once it answers."""
        # Windows cannot remove a file that the server has mapped. There it goes with the worker's temporary folder.
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = Path(folder, "vocabulary.gguf")
            path.write_bytes(model)
            self._start(program, path, preset, flags)

    def _start(self, program: str, model: Path, preset: str | None, flags: Sequence[str]) -> None:
        with socket.socket() as probe:
            probe.bind((_HOST, 0))
            port = probe.getsockname()[1]
        self._key = secrets.token_hex()  # or any web page that is open could call it
        command = [program, "--model", str(model), "--host", _HOST, "--port", str(port), *_SMALLEST]
        command += flags
        if preset:
            command += ["--override-kv", f"tokenizer.ggml.pre=str:{preset}"]
        variables = {name: value for name, value in os.environ.items() if not name.startswith("LLAMA_")}
        super().__init__(command, variables | {"LLAMA_API_KEY": self._key})
        self._connection = http.client.HTTPConnection(_HOST, port)
        while not self._is_ready():
            if self.process.poll() is not None:
                raise self.explain_ending()
            time.sleep(0.01)

    def tokenize(self, text: str, add_special: bool) -> list[int]:
        return self._post("/tokenize", {"content": text, "add_special": add_special, "parse_special": True})["tokens"]

    def detokenize(self, ids: list[int]) -> str:
        return self._post("/detokenize", {"tokens": ids})["content"]

    def render(self, conversation: Conversation) -> str:
        body = {"messages": conversation.messages, "add_generation_prompt": conversation.add_generation_prompt}
        body |= {"tools": conversation.tools} if conversation.tools else {}
        return self._post("/apply-template", body | {"chat_template_kwargs": conversation.variables})["prompt"]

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
                raise ExplorerError(f"llama-server answered with the status {status}: {_read_error(answer)}")
            return json.loads(answer)
        raise self.explain_ending()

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


def _with_edits(own: Header, pipeline: Json, source: Source) -> Header:
    """Returns a GGUF's fields, with those that the edits would change in a conversion."""
    if not (source.setup.options or source.setup.tokens):
        return own
    folder = Path(source.folder)
    stored = pipeline | {"added_tokens": read_json(source.folder, "tokenizer.json")["added_tokens"]}
    before, after = predict_header(stored, folder, {}), predict_header(pipeline, folder, source.setup.options)
    return own.with_fields_of(
        after, (key for key in before.raw | after.raw if before.raw.get(key) != after.raw.get(key))
    )


def _read_error(answer: str) -> str:
    """Returns the last line of the server's message, which for a template follows a picture of the place."""
    with suppress(ValueError, LookupError, TypeError):
        answer = json.loads(answer)["error"]["message"].strip().splitlines()[-1]
    return answer[:300]


class LlamaCpp(Tokenizers):
    settings: Json

    @classmethod
    def import_library(cls, settings: Json) -> None:
        cls.settings = settings
        said = subprocess.run([settings["program"], "--version"], capture_output=True, text=True, check=True)
        build = re.search(r"version: (.+)", said.stderr + said.stdout)
        cls.versions = {"llama.cpp": build[1].strip() if build else "of an unknown version"}

    def edited(self, source: Source) -> Self:
        super().edited(source)
        pipeline = json.loads(self.backend.to_str())
        own = Path(source.folder, GGUF_FILE)
        if own.exists():
            header = _with_edits(parse_header(own.read_bytes()), pipeline, source)
        else:
            header = predict_header(pipeline, Path(source.folder), source.setup.options)
        # The server does not start on a template that it cannot parse, and texts need none.
        templates = [key for key in header.raw if key.startswith(TEMPLATE)]
        self._model = plain = with_empty_model(header.with_fields_of(Header({}, {}), templates))
        self._flags: Sequence[str] = ()
        self._has_template, self._template_failure, self.preset = bool(templates), "", None
        if own.exists() and header.get("model") == "gpt2":
            self.preset = Preset(self.settings["preset"] or header.get("pre", "default"), True, 1)
        elif is_byte_level(pipeline):
            key = hash(json.dumps([pipeline["model"], pipeline["pre_tokenizer"]]))
            self.preset = _found[key] = _found.get(key) or self._find_preset(pipeline)
        if templates:
            try:
                self._model, self._flags = with_empty_model(header), _FOR_TEMPLATES
                self._own_server()
            except ExplorerError as error:
                self._model, self._flags, self._template_failure = plain, (), str(error)
        self._own_server()  # so that a file which it refuses fails as a load
        return self

    def _own_server(self) -> Server:
        return self._server(self.preset.name if self.preset else None)

    def _server(self, preset: str | None) -> Server:
        start = partial(Server, self.settings["program"], self._model, preset, self._flags)
        return child.start_once((self._model, preset), start)

    def _find_preset(self, pipeline: Json) -> Preset:
        # No preset has a normalizer or knows a token's flags, so those are kept out of the choice.
        bare = pipeline | {"normalizer": None, "truncation": None, "padding": None}
        reference = self.backend.from_str(json.dumps(bare))
        texts = self._make_probes(pipeline)
        encodings = reference.encode_batch(texts, add_special_tokens=False)
        expected = [(text, each.ids) for text, each in zip(texts, encodings, strict=True)]
        expected = [(text, ids) for text, ids in expected if self.registered.keys().isdisjoint(ids)]

        def passes(server: Server, text: str, ids: list[int]) -> bool:
            try:
                return server.tokenize(text, False) == ids
            except ExplorerError:
                return False

        differing: dict[str, int] = {}
        refusals = []
        for name in [self.settings["preset"]] if self.settings["preset"] else likeliest_first(pipeline):
            try:
                server = self._server(name)
            except ExplorerError as error:
                if "pre-tokenizer" not in str(error):
                    raise
                refusals.append(error)  # an older build lacks some presets
                continue
            differing[name] = sum(not passes(server, *each) for each in expected[:_FIRST_PROBES])
            if differing[name] == 0 and all(passes(server, *each) for each in expected[_FIRST_PROBES:]):
                return Preset(name, True, len(differing))
        if not differing:
            raise refusals[0]
        return Preset(min(differing, key=differing.__getitem__), False, len(differing))

    def _make_probes(self, pipeline: Json) -> list[str]:
        """Returns the probes, with some entries of the vocabulary, which a wrong preset cuts apart."""
        chance, ids = random.Random(0), sorted(pipeline["model"]["vocab"].values())
        entries = [self.backend.decode([each]) for each in chance.sample(ids, min(len(ids), _MOST_ENTRIES))]
        texts = [*text_probes([]), *entries]
        chance.shuffle(texts)
        return texts

    def encode(self, text: str, add_special_tokens: bool) -> list[int]:
        return self._own_server().tokenize(text, add_special_tokens)

    def render(self, conversation: Conversation) -> str:
        """Returns the server's prompt, with the tokens that it puts round that as it tokenizes."""
        prompt, (before, after) = self._ask_for_prompt(conversation), self.template
        automatic = self.tokens(self.encode("", True))
        return "".join([*automatic[:before], prompt, *automatic[before : before + after]])

    def _ask_for_prompt(self, conversation: Conversation) -> str:
        if not self._has_template:
            raise NotApplicable(NO_TEMPLATE)
        if self._template_failure:
            raise ExplorerError(f"llama-server does not start with this chat template: {self._template_failure}")
        return self._own_server().render(conversation)

    def call(self, given: Input) -> Output:
        if given.messages is None:
            return super().call(given)
        return Output(self.encode(self._ask_for_prompt(given.conversation), True))

    def decode(self, ids: list[int], skip_special_tokens: bool = False) -> str:
        return self._own_server().detokenize(self.without_special_tokens(ids) if skip_special_tokens else ids)

    @property
    def description(self) -> Description:
        preset = f" with the preset {self.preset.name}" if self.preset else ""
        return replace(super().description, implementation=f"llama-server{preset}")
