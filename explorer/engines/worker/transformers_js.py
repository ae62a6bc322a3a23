"""The tokenizer of Transformers.js, in Node. `tokenizers` only makes the edits and names the ids."""

import json
import subprocess
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError, NotApplicable
from explorer.core.inputs import Conversation, Input
from explorer.engines.protocol import Description, Source
from explorer.engines.worker import child
from explorer.engines.worker.adapter import Output, read_json
from explorer.engines.worker.adapters import Tokenizers
from explorer.engines.worker.templates import NO_TEMPLATE
from explorer.formats.definition import ROLES


class _Node(child.Child):
    def __init__(self, settings: Json) -> None:
        script = Path(__file__).with_name("transformers.mjs")
        command = [settings["program"], str(script), settings["module"]]
        super().__init__(command, piped=True)
        self.holder: object = None  # the adapter whose tokenizer it has loaded

    def ask(self, *message: object) -> Any:
        assert self.process.stdin and self.process.stdout
        with suppress(BrokenPipeError):
            self.process.stdin.write(json.dumps(message).encode() + b"\n")
            self.process.stdin.flush()
        if not (line := self.process.stdout.readline()):
            raise self.explain_ending()
        answer = json.loads(line)
        if "error" in answer:
            raise ExplorerError(answer["error"])
        return answer["value"]


class TransformersJs(Tokenizers):
    settings: Json

    @classmethod
    def import_library(cls, settings: Json) -> None:
        cls.settings = settings
        package = read_json(str(Path(settings["module"]).parents[1]), "package.json")
        node = subprocess.run([settings["program"], "--version"], capture_output=True, text=True, check=True).stdout
        cls.versions = {package["name"]: package["version"], "node": node.strip().removeprefix("v")}

    def edited(self, source: Source) -> Self:
        super().edited(source)
        pipeline = read_json(source.folder, "tokenizer.json")
        if source.setup.stages or source.setup.tokens:
            edited = json.loads(self.backend.to_str())
            pipeline |= {name: edited[name] for name in (*source.setup.stages, "added_tokens")}
        self._file = json.dumps(pipeline)
        self._config = read_json(source.folder, "tokenizer_config.json")
        if (template := Path(source.folder, "chat_template.jinja")).exists():
            self._config["chat_template"] = template.read_text("utf-8")
        self._config |= source.setup.options
        self._node().holder = None
        self._ask("decode", [], {})  # so that a file which it refuses fails as a load
        return self

    def _node(self) -> _Node:
        return child.start_once("node", lambda: _Node(self.settings))

    def _ask(self, *message: object) -> Any:
        node = self._node()
        if node.holder is not self:
            node.ask("load", self._file, read_json(self._folder, "tokenizer_config.json"))
            node.holder = self
        return node.ask(*message)

    def render(self, conversation: Conversation) -> str:
        """Renders with what `apply_chat_template` of Transformers.js hands to @huggingface/jinja."""
        source = self._config.get("chat_template")
        if isinstance(source, list):
            source = {each["name"]: each["template"] for each in source}
        if not (source := conversation.choose_template(source)):
            raise NotApplicable(NO_TEMPLATE)
        given = {role: self._config[role] for role in ROLES if self._config.get(role)}
        roles = {role: token["content"] if isinstance(token, dict) else token for role, token in given.items()}
        own = {"messages": conversation.messages, "tools": conversation.tools, "documents": None}
        context = own | {"add_generation_prompt": conversation.add_generation_prompt} | roles | conversation.variables
        try:
            return self._ask("render", source, context).encode(errors="replace").decode()
        except ExplorerError as error:
            raise ExplorerError(f"The chat template fails with {str(error).rstrip('.')}.") from None

    def call(self, given: Input) -> Output:
        if given.messages is None:
            return super().call(given)
        return Output(self.encode(self.render(given.conversation), False))

    def call_on_texts(self, texts: list[str], add_special_tokens: bool) -> list[Output]:
        return list(map(Output, self.encode_many(texts, add_special_tokens)))

    def encode_many(self, texts: list[str], add_special_tokens: bool) -> list[list[int]]:
        return self._ask("encode", texts, {"add_special_tokens": add_special_tokens})

    def encode(self, text: str, add_special_tokens: bool) -> list[int]:
        return self.encode_many([text], add_special_tokens)[0]

    def decode(self, ids: list[int], skip_special_tokens: bool = False) -> str:
        text = self._ask("decode", ids, {"skip_special_tokens": skip_special_tokens} | self.decoding)
        return text.encode(errors="replace").decode()  # a string of JavaScript may hold half a character

    @property
    def description(self) -> Description:
        return replace(super().description, implementation="Tokenizer of Transformers.js")
