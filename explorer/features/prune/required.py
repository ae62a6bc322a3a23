"""The tokens that pruning must keep: those of the chat templates, and the ids that the model's configs name."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, timedelta
from itertools import product

import jinja2

from explorer.core.encodings import Json
from explorer.core.errors import NotApplicable
from explorer.core.files import Files
from explorer.core.inputs import Conversation
from explorer.engines.protocol import RenderChats
from explorer.features.chat import template_of
from explorer.formats.definition import MODEL_FILES, text_model_config
from explorer.formats.folder import json_bytes
from explorer.tokenizer.value import Tokenizer, client, files_of

# The messages say next to nothing, so that no word stays for their sake. Their ends can join the template's own text.
_CONTENTS = ("a", "A.")
_OTHER_ROLES = ("system", "developer", "tool", "function", "ipython")
_TYPES = ("string", "integer", "number", "boolean", "array", "object")
_PARAMETERS = {"type": "object", "properties": {kind[0]: {"type": kind, "description": "A."} for kind in _TYPES}}
# JSON's closing marks are often one token, so the tools and the calls end in several ways.
_SCHEMAS = (
    _PARAMETERS | {"required": ["a", "b"]},
    _PARAMETERS,
    {"type": "object", "properties": {"a": {"type": "string"}}},
    {"type": "object", "properties": {"a": {"type": "string"}, "b": {"type": "string", "enum": ["a"]}}, "required": []},
)
_TOOLS = [{"type": "function", "function": {"name": "a", "description": "A.", "parameters": each}} for each in _SCHEMAS]
_CALL_ID = "a" * 9  # Mistral's templates ask for that length
_CALLS = [
    {"id": _CALL_ID, "type": "function", "function": {"name": "a", "arguments": arguments}}
    for arguments in ({"a": "a"}, {"a": "a", "b": 1}, {"a": True, "b": ["a"]}, {})
]
_DAYS = [date(2024, 1, 1) + timedelta(days) for days in range(0, 20 * 365, 5)]


def chat_texts(tokenizer: Tokenizer) -> list[str]:
    """Returns what each template renders, and its own strings, for the branches that those conversations miss."""
    texts = []
    for template in _templates(tokenizer):
        with suppress(NotApplicable):  # transformers cannot load this tokenizer
            rendered = client(tokenizer).ask(RenderChats(list(_conversations()), template=template))
            texts += [chat.text for chat in rendered.chats]
        with suppress(jinja2.TemplateSyntaxError):
            texts += _strings(template)
    return list(dict.fromkeys(texts))


def _templates(tokenizer: Tokenizer) -> list[str]:
    own = template_of(tokenizer)
    of_processor = files_of(tokenizer).json("chat_template.json").get("chat_template")
    templates = [*(own.values() if isinstance(own, dict) else [own]), of_processor]
    return [template for template in templates if isinstance(template, str)]


def _conversations() -> Iterator[Conversation]:
    for content, tools, is_prompted in product(_CONTENTS, (None, _TOOLS, *([tool] for tool in _TOOLS)), (False, True)):
        for messages in _message_lists(content):
            yield Conversation(messages, tools=tools, add_generation_prompt=is_prompted)


def _message_lists(content: str) -> Iterator[list[Json]]:
    question, answer = ({"role": role, "content": content} for role in ("user", "assistant"))
    result = {"role": "tool", "tool_call_id": _CALL_ID, "name": "a", "content": content}
    yield [question]
    yield [question, answer, question, answer]
    yield [question, answer | {"reasoning_content": content, "thinking": content}]
    yield [question | {"content": [{"type": "image"}, {"type": "text", "text": content}]}]
    for calls in (_CALLS, *([call] for call in _CALLS)):
        yield [question, answer | {"content": "", "tool_calls": calls}, *[result] * len(calls), answer]
    for role in _OTHER_ROLES:
        yield [{"role": role, "content": content}, question, answer]


def _strings(template: str) -> Iterator[str]:
    """Yields the text and the strings of a template, but for its error messages. A date's format gives dates.

    >>> list(_strings("{% if x %}{{ raise_exception('No.') }}{% endif %}User: {{ 'a\\\\n' }}"))
    ['User: ', 'a\\n']
    """
    function = ""
    for token in jinja2.Environment(trim_blocks=True, lstrip_blocks=True).lexer.tokenize(template):
        if token.type == "name" and token.value in ("raise_exception", "strftime_now"):
            function = token.value
        elif token.type in ("variable_end", "block_end"):
            function = ""
        elif token.type in ("string", "data") and function != "raise_exception":
            yield token.value
            if function:
                yield from (space + day.strftime(token.value) for day in _DAYS for space in ("", " "))


def configured_ids(files: Files) -> set[int]:
    values = [value for name in MODEL_FILES for value in _id_settings(files.json(name)).values()]
    return {each for value in values for each in (value if isinstance(value, list) else [value]) if type(each) is int}


def renumbered_configs(files: Files, new_ids: Mapping[int, int]) -> dict[str, bytes]:
    """Returns the two files with those ids alone, since all else in them describes the old model."""

    def renumbered(value: object) -> object:
        if isinstance(value, list):
            return list(map(renumbered, value))
        return new_ids.get(value, value) if type(value) is int else value

    return {
        name: json_bytes({key: renumbered(value) for key, value in _id_settings(files.json(name)).items()})
        for name in MODEL_FILES
        if name in files
    }


def _id_settings(config: Json) -> Json:
    """Returns the settings of a model's config that name token ids.

    >>> _id_settings({"eos_token_id": [2, 198], "vocab_size": 9, "text_config": {"eos_token_id": 2, "pad_token_id": 0}})
    {'eos_token_id': [2, 198], 'pad_token_id': 0}
    """
    settings = text_model_config(config) | {key: value for key, value in config.items() if value is not None}
    return {key: value for key, value in settings.items() if key.endswith("_token_id")}
