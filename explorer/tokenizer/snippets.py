"""The Python that reproduces a tokenizer. Users' text only ever enters it through repr."""

import re
from collections.abc import Iterator

from explorer.core.encodings import AddedToken, Json
from explorer.core.wording import call, keywords
from explorer.tokenizer.value import Tokenizer

_STAGE_MODULES = {
    "normalizer": "normalizers",
    "pre_tokenizer": "pre_tokenizers",
    "post_processor": "processors",
    "decoder": "decoders",
}


def _source(tokenizer: Tokenizer) -> tuple[str, str]:
    """What to load, and a comment if the user has to put it there first."""
    location = tokenizer.origin.location
    return (location, "") if location else (tokenizer.name, "  # the folder that Export gives you")


def explorer_lines(tokenizer: Tokenizer, variable: str = "tok") -> list[str]:
    source, comment = _source(tokenizer)
    edits = [
        *(call("with_stage", name, stage) for name, stage in tokenizer.stages.items()),
        *(
            call("with_token", token.content, **({"special": True} if token.special else {}), **token.flags)
            for token in tokenizer.added
        ),
        *([call("with_decoding", **tokenizer.decode_options)] if tokenizer.decode_options else []),
    ]
    loading = f"{variable} = {call('explorer.load', source, **tokenizer.options)}{comment}"
    return [loading, *(f"{variable} = {variable}.{edit}" for edit in edits)]


def explorer_code(tokenizer: Tokenizer, function: str, *arguments: object, **options: object) -> str:
    """A whole script that prints `explorer.FUNCTION(tok, ...)`."""
    rest = call("", *arguments, **options)[1:-1]
    last = f"print(explorer.{function}(tok{', ' + rest if rest else ''}))"
    return "\n".join(["import explorer", "", *explorer_lines(tokenizer), last])


def transformers_code(tokenizer: Tokenizer, text: str, add_special_tokens: bool) -> str:
    """The same tokenizer and call with nothing but transformers."""
    source, comment = _source(tokenizer)
    flagged = any(token.flags for token in tokenizer.added)
    lines = [f"from transformers import {'AddedToken, ' * flagged}AutoTokenizer"]
    if tokenizer.stages:
        lines.insert(0, "import tokenizers")
    lines += ["", f"tokenizer = {call('AutoTokenizer.from_pretrained', source, **tokenizer.options)}{comment}"]
    if tokenizer.stages:
        lines += ["if tokenizer.is_fast:", "    backend = tokenizer.backend_tokenizer"]
        lines += [f"    backend.{name} = {_stage(name, stage)}" for name, stage in tokenizer.stages.items()]
    lines += [_adding(token) for token in tokenizer.added]
    specials = {} if add_special_tokens else {"add_special_tokens": False}
    lines.append(f"ids = {call('tokenizer', text, **specials)}['input_ids']")
    if tokenizer.decode_options:
        lines.append(f"decoded = tokenizer.decode(ids, {keywords(tokenizer.decode_options)})")
    return "\n".join(lines)


def _adding(token: AddedToken) -> str:
    spelled = call("AddedToken", token.content, **token.flags) if token.flags else repr(token.content)
    return f"tokenizer.add_tokens([{spelled}]{', special_tokens=True' * token.special})"


def _stage(name: str, stage: Json | None) -> str:
    """A stage's JSON as a call of its constructor, whose arguments mostly have the same names."""
    if stage is None:
        return "None"
    module = f"tokenizers.{_STAGE_MODULES[name]}"
    settings = {key: value for key, value in stage.items() if key != "type" and key.isidentifier()}
    if stage["type"] == "First":
        return f"{module}.Sequence([{_stage(name, stage['step'])}, *filter(None, [backend.{name}])])"
    if stage["type"] == "Sequence":
        (members,) = settings.values()
        return f"{module}.Sequence([{', '.join(_stage(name, member) for member in members)}])"
    named = dict(_constructor_arguments(stage["type"], settings))
    in_order = [named.pop(key) for key in ("sep", "cls") if key in named]  # releases name these differently
    arguments = ", ".join([*in_order, *(f"{key}={value}" for key, value in named.items())])
    return f"{module}.{re.sub(r'[^A-Za-z0-9]', '', stage['type'])}({arguments})"


def _constructor_arguments(kind: str, settings: Json) -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if key == "pattern":
            yield key, call("tokenizers.Regex", value["Regex"]) if "Regex" in value else repr(value["String"])
        elif key == "behavior":
            yield key, repr(re.sub(r"(?<=.)(?=[A-Z])", "_", value).lower())
        elif key in ("single", "pair"):
            pieces = (("$" if part == "Sequence" else "", piece[part]) for piece in value for part in piece)
            yield key, repr([f"{mark}{piece['id']}:{piece['type_id']}" for mark, piece in pieces])
        elif key == "special_tokens":
            yield key, repr(list(value.values()))
        elif key in ("sep", "cls"):
            yield key, repr(tuple(value))
        elif key == "precompiled_charsmap":
            yield key, f"__import__('base64').b64decode({value!r})"
        elif (kind, key) != ("Metaspace", "add_prefix_space"):
            yield key.removeprefix("strip_") if kind == "Strip" else key, repr(value)
