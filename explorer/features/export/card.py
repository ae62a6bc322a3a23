"""The model card. It holds no time and no path, so the same tokenizer gives the same card."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence

from explorer.core.encodings import FLAGS, Json
from explorer.core.wording import quoted, truncated
from explorer.engines.table import names_an_interpreter
from explorer.features.embeddings import rebuilding_snippet
from explorer.features.export.draft import Draft
from explorer.features.export.ownership import with_checksum
from explorer.features.export.proof.view import details, mismatch_lines, outcome, verdict
from explorer.features.export.snippets import loading_snippets, transformers_snippet
from explorer.formats.definition import EMBEDDING_MAP
from explorer.sources.hub_address import Address
from explorer.tokenizer.value import Tokenizer, origin_of, profile_of, setup_of
from explorer.tokenizer.view import shown_edits

_FRONT_MATTER = "---\nlibrary_name: transformers\ntags:\n- tokenizer\n- tokenizer-explorer\n---"
_FOLDER = "path/to/this/folder"
_OWN_PYTHON = "the author's own Python"
_MOST_TOKENS = 60
_LONGEST_EDIT = 120  # a label may hold a whole chat template


def model_card(draft: Draft, address: Address | None = None) -> bytes:
    tokenizer, proof = draft.tokenizer, draft.proof
    snippets = loading_snippets(draft.files, _FOLDER)
    if address:
        snippets["transformers"] = transformers_snippet(address.repo, address.revision, address.subfolder)
    on_files = [each.sentence for each in draft.side_files]
    notes = [note for note in draft.notes if note not in on_files]
    _, conclusion = verdict(proof)
    rows = [(row.engine, outcome(row), " ".join(details(row)), row.ran) for row in proof.rows.values()]
    sections = [
        _FRONT_MATTER,
        f"# {_escaped(address.repo if address else tokenizer.name)}",
        f"A {tokenizer.kind} tokenizer of {tokenizer.vocab_size:,} tokens, exported with Tokenizer Explorer.",
        "## How it was made",
        _bullets([*_history(tokenizer), *notes]),
        "## Special and added tokens",
        _token_table(tokenizer),
        "## How to load it",
        *(f"With {library}:\n\n```python\n{snippet}\n```" for library, snippet in snippets.items()),
        *_fitting_the_model(draft),
        "## Reloading results",
        f"{conclusion} The probes are awkward texts, pairs, lists of words, corpus text and vocabulary entries.",
        _table(("Engine", "Result", "Details", "What ran"), rows),
    ]
    if examples := mismatch_lines(proof):
        sections.append(_bullets(examples))
    if on_files:
        sections += ["## Files for other libraries", _bullets(on_files)]
    card = "\n\n".join(sections) + "\n"
    for name in sorted(filter(names_an_interpreter, proof.rows), key=len, reverse=True):
        card = card.replace(_escaped(name), _OWN_PYTHON).replace(name, _OWN_PYTHON)
    return with_checksum(card.encode(errors="backslashreplace"))


def fitted_model_card(name: str, metadata: Json, sentences: Iterable[str]) -> bytes:
    """Returns the card of a model that was fitted. `metadata` goes into its front matter."""
    front = (f"{key}: {json.dumps(value)}" for key, value in ({"library_name": "transformers"} | metadata).items())
    sections = ["\n".join(["---", *front, "---"]), f"# {_escaped(name)}", _bullets(sentences)]
    return with_checksum(
        "\n\n".join([*sections, "TOKENIZER.md describes its tokenizer.\n"]).encode(errors="backslashreplace")
    )


def _fitting_the_model(draft: Draft) -> list[str]:
    if not (snippet := rebuilding_snippet(draft.files, _FOLDER)):
        return []
    return [
        "## How to fit a model to it",
        f"For each id, `{EMBEDDING_MAP}` lists the old ids that its row starts from. New rows then need training. "
        "`explorer.fit(model, this_folder, new_folder)` writes such a model. This fits one that is in memory:",
        f"```python\n{snippet}\n```",
    ]


def _bullets(sentences: Iterable[str]) -> str:
    return "\n".join(f"- {_sentence(sentence)}" for sentence in sentences)


def _history(tokenizer: Tokenizer) -> Iterator[str]:
    """A backtick in users' text would start or end a piece of code, so a look-alike takes its place."""
    yield (origin_of(tokenizer).made or "Its origin is not recorded.").replace("`", "ˋ")
    edits, more = shown_edits(tokenizer)
    for edit in edits:
        label = truncated(edit.label, _LONGEST_EDIT).replace("`", "ˋ")
        yield f"Edited: `{label}`"
    if more:
        yield more


def _token_table(tokenizer: Tokenizer) -> str:
    profile = profile_of(tokenizer)
    if not profile.added:
        return "There are none."
    # Where there are too many to list, those with a role and the user's own go first.
    preferred = {*profile.roles.values(), *setup_of(tokenizer).tokens}
    shown = sorted(profile.added, key=lambda token: token["content"] not in preferred)[:_MOST_TOKENS]
    rows = []
    for token in sorted(shown, key=lambda token: token["id"]):
        roles = sorted(role for role, content in profile.roles.items() if content == token["content"])
        flags = [flag for flag in ("special", *FLAGS) if token[flag]]
        rows.append((str(token["id"]), quoted(token["content"], 80), ", ".join(roles), ", ".join(flags)))
    table = _table(("Id", "Token", "Roles", "Flags that are on"), rows)
    if more := len(profile.added) - len(shown):
        return f"{table}\n\n{more:,} more are listed in `tokenizer_config.json`."
    return table


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header)]
    for row in rows:
        lines.append([_sentence(cell).replace("|", "\\|") for cell in row])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _sentence(text: str) -> str:
    r"""Its `quoted` parts stay code, and nothing in the rest is read as Markdown or HTML.

    >>> print(_sentence("*Add* `<b>` to <i>"))
    \*Add\* `<b>` to \<i\>
    """
    parts = text.split("`")
    in_backticks = range(1, len(parts) - 1, 2)
    return "".join(f"`{part}`" if at in in_backticks else _escaped(part) for at, part in enumerate(parts))


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>&#$~]|(?<!\w)_|_(?!\w)", r"\\\g<0>", re.sub(r"\s+", " ", text))
