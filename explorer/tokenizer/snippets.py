"""The Python that reproduces a tokenizer. Users' text only ever enters it through repr."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from explorer.core.edits import LoadOption
from explorer.core.encodings import Json
from explorer.core.inputs import Input
from explorer.core.setup import NewToken
from explorer.core.wording import call
from explorer.tokenizer.value import Tokenizer, edits_of, origin_of, setup_of, unedited

_STAGE_MODULES = {
    "normalizer": "normalizers",
    "pre_tokenizer": "pre_tokenizers",
    "post_processor": "processors",
    "decoder": "decoders",
}


def _write_loading(function: str, tokenizer: Tokenizer, variable: str) -> list[str]:
    """Returns the lines that load it. The load options stand in that call, since some files load only with them."""
    origin = origin_of(tokenizer)
    arguments = origin.hub_arguments | (origin.ranks_arguments or {}) | setup_of(tokenizer).options
    if source := origin.location or list(origin.paths):
        return [f"{variable} = {call(function, source, **arguments)}"]
    folder = "./" + origin.name.rpartition("/")[2]  # never a Hub name, which would load the original without a word
    return [
        f"# This tokenizer is not saved yet. First export it, and put its files in the folder {folder!r}.",
        f"{variable} = {call(function, folder, **arguments)}",
    ]


def _needs_export(tokenizer: Tokenizer) -> bool:
    return bool(origin_of(tokenizer).paths or setup_of(tokenizer).renamed)


def _write_transformers_loading(tokenizer: Tokenizer) -> list[str]:
    if not _needs_export(tokenizer):
        return _write_loading("AutoTokenizer.from_pretrained", tokenizer, "tokenizer")
    from_folder = call("AutoTokenizer.from_pretrained", Variable("folder"), **setup_of(tokenizer).options)
    return [
        "# transformers cannot load this from the files as they are, so it is first written as a complete folder.",
        *_write_loading("explorer.load", tokenizer, "tok"),
        *(f"tok = tok.{edit.python}" for edit in edits_of(unedited(tokenizer))),
        "folder = explorer.export(tok, tempfile.mkdtemp(), engines=[]).path",
        f"tokenizer = {from_folder}",
    ]


def explorer_lines(tokenizer: Tokenizer, variable: str = "tok") -> list[str]:
    """Returns the lines that load the tokenizer into that variable, and make its edits."""
    lines = _write_loading("explorer.load", tokenizer, variable)
    for kind, run in groupby(edits_of(tokenizer), lambda edit: type(edit)):
        if kind is not LoadOption:
            lines += [f"{variable} = {variable}.{each}" for each in kind.python_for_all(list(run))]
    return lines


def script(*lines: str, imports: Sequence[str] = ()) -> str:
    """Returns a whole script of those lines, under its imports."""
    return "\n".join([*imports, "import explorer", "", *lines])


def explorer_code(tokenizer: Tokenizer, function: str, *arguments: object, **options: object) -> str:
    """Returns a whole script that prints `explorer.FUNCTION(tok, ...)`."""
    last = call(f"explorer.{function}", Variable("tok"), *arguments, **options)
    return script(*explorer_lines(tokenizer), f"print({last})")


class Variable(str):
    """An argument of `call` that is code of ours, and so is not quoted."""

    def __repr__(self) -> str:
        return str(self)


def transformers_code(tokenizer: Tokenizer, given: Input) -> str:
    """Returns a script with the same tokenizer and call in plain transformers."""
    setup = setup_of(tokenizer)
    lines = ["import tempfile", "import explorer"] if _needs_export(tokenizer) else []
    if setup.stages:
        lines.append("import tokenizers")
    if any(token.flags for token in setup.tokens.values()):
        lines.append("from transformers import AddedToken, AutoTokenizer")
    else:
        lines.append("from transformers import AutoTokenizer")
    lines += ["", *_write_transformers_loading(tokenizer)]
    if setup.stages:
        lines += ["if tokenizer.is_fast:", "    backend = tokenizer.backend_tokenizer"]
        lines += [f"    backend.{name} = {_write_stage(name, stage)}" for name, stage in setup.stages.items()]
    for special, tokens in setup.token_calls():
        options = {"special_tokens": True} if special else {}
        lines.append(call("tokenizer.add_tokens", [_write_token(token) for token in tokens], **options))
    lines.append(f"ids = {_write_encoding(given)}['input_ids']")
    if setup.decoding:
        lines.append(f"decoded = {call('tokenizer.decode', Variable('ids'), **setup.decoding)}")
    return "\n".join(lines)


def _write_encoding(given: Input) -> str:
    """Returns the call that encodes the input in transformers.

    >>> _write_encoding(Input("a", pair="b", max_length=5))
    "tokenizer('a', 'b', truncation=True, max_length=5)"
    """
    options: Json = {} if given.max_length is None else {"truncation": True, "max_length": given.max_length}
    if given.messages is not None:
        options |= given.conversation.template_arguments
        return call("tokenizer.apply_chat_template", given.argument, return_dict=True, **options)
    if not given.add_special_tokens:
        options["add_special_tokens"] = False
    if given.words is not None:
        return call("tokenizer", *(half.argument for half in given.halves), is_split_into_words=True, **options)
    return call("tokenizer", *given.texts, **options)


def _write_token(token: NewToken) -> str:
    return Variable(call("AddedToken", token.content, **token.flags)) if token.flags else token.content


def _write_stage(name: str, stage: Json | None) -> str:
    """Returns a stage's JSON as a call of its constructor, whose arguments mostly have the same names."""
    if stage is None:
        return "None"
    module = f"tokenizers.{_STAGE_MODULES[name]}"
    settings = {key: value for key, value in stage.items() if key != "type" and key.isidentifier()}
    if stage["type"] == "First":
        return f"{module}.Sequence([{_write_stage(name, stage['step'])}, *filter(None, [backend.{name}])])"
    if stage["type"] == "Sequence":
        (members,) = settings.values()
        return f"{module}.Sequence([{', '.join(_write_stage(name, member) for member in members)}])"
    named = dict(_constructor_arguments(stage["type"], settings))
    in_order = [named.pop(key) for key in ("sep", "cls") if key in named]  # releases name these differently
    return call(f"{module}.{re.sub(r'[^A-Za-z0-9]', '', stage['type'])}", *in_order, **named)


def _constructor_arguments(kind: str, settings: Json) -> Iterator[tuple[str, object]]:
    for key, value in settings.items():
        if key == "pattern":
            yield key, Variable(call("tokenizers.Regex", value["Regex"])) if "Regex" in value else value["String"]
        elif key == "behavior":
            yield key, re.sub(r"(?<=.)(?=[A-Z])", "_", value).lower()
        elif key in ("single", "pair"):
            yield key, [_template_piece(piece) for piece in value]
        elif key == "special_tokens":
            yield key, list(value.values())
        elif key in ("sep", "cls"):
            yield key, tuple(value)
        elif key == "precompiled_charsmap":
            yield key, Variable(call("__import__('base64').b64decode", value))
        elif kind == "Strip":
            yield key.removeprefix("strip_"), value
        elif (kind, key) != ("Metaspace", "add_prefix_space"):
            yield key, value


def _template_piece(piece: Json) -> str:
    """Returns a piece of a post-processor's template, as its constructor spells it.

    >>> _template_piece({"Sequence": {"id": "B", "type_id": 1}})
    '$B:1'
    """
    [(kind, part)] = piece.items()
    mark = "$" if kind == "Sequence" else ""
    return f"{mark}{part['id']}:{part['type_id']}"
