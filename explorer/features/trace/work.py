"""How a text became these tokens, stage by stage."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from explorer.core.encodings import Encoding, Json
from explorer.core.errors import ExplorerError
from explorer.core.inputs import Input
from explorer.core.validation import checked_messages, checked_text
from explorer.core.wording import quoted
from explorer.engines.protocol import ExplainSplit, TraceStages
from explorer.features.trace.split_view import Split
from explorer.features.trace.stages import Word, stages_of, words_of
from explorer.features.trace.view import Stage, trace_html, trace_text
from explorer.sources.tokenizers import load
from explorer.tokenizer.value import Tokenizer, client, profile_of


@dataclass(frozen=True, repr=False, eq=False)
class Trace:
    text: str  # for a conversation, what the chat template made of it
    pair: str | None
    stages: list[Stage]
    type_ids: list[int]
    warnings: list[str]
    _encoding: Encoding
    _tokenizer: Tokenizer
    _words: list[Word] = field(default_factory=list)

    @property
    def ids(self) -> list[int]:
        return self._encoding.ids

    @property
    def tokens(self) -> list[str]:
        return self._encoding.tokens

    @property
    def decoded(self) -> str:
        return self._encoding.decoded

    @property
    def engine(self) -> str:
        return self._encoding.engine

    @property
    def words(self) -> list[str]:
        """The distinct words that the model was given, which `why` explains."""
        return [word.text for word in self._words]

    def why(self, word: str | int | None = None) -> Split:
        """Why a word split so. Give its text or place in `words`; by default, the longest that split."""
        chosen = self._find(word)
        steps = client(self._tokenizer, self.engine).ask(ExplainSplit(chosen.raw))
        return Split(spelling=self._encoding.spelling, **vars(steps))

    def _find(self, word: str | int | None) -> Word:
        words = self._words
        if not words:
            raise ExplorerError("There is no word to explain: trace some plain text, with a fast engine.")
        if word is None:
            return max(words, key=lambda each: (each.text.strip().isalpha(), each.pieces > 1, len(each.text)))
        if isinstance(word, int) and -len(words) <= word < len(words):
            return words[word]
        wanted = str(word)
        matches = [each for each in words if wanted in (each.text, each.raw)] or [
            each for each in words if wanted.strip() in (each.text.strip(), each.typed.strip())
        ]
        if matches:
            return matches[0]
        some = ", ".join(repr(each.text[:30]) for each in words[:12]) + ", …" * (len(words) > 12)
        raise ExplorerError(f"{word!r} is not one of this text's words. Choose from: {some}")

    def html(self, word: str | int | None = None, *, raw: bool = False, buttons: bool = False) -> str:
        """The stages, and `why` for that word. `raw` draws Ġhello and not ␣hello."""
        split = self.why(word) if self._words else None
        words = self.words if buttons else []
        return trace_html(self.stages, self._encoding, self.warnings, split, raw=raw, buttons=words)

    def _repr_html_(self) -> str:
        return self.html()

    def __repr__(self) -> str:
        return trace_text(self.stages, self._encoding, self.warnings)


def trace(
    tokenizer: Any,
    text: str | Sequence[Json],
    *,
    pair: str | None = None,
    engine: str | None = None,
    add_special_tokens: bool | None = None,
    add_generation_prompt: bool = False,
) -> Trace:
    """Follow a text, a pair of texts, or a conversation (a list of messages) through the tokenizer.

    Special tokens are added to a text but, as in `apply_chat_template`, not to a conversation.
    """
    tokenizer = load(tokenizer)
    running = client(tokenizer, engine or None)
    chat = None
    if isinstance(text, list | tuple):
        if pair is not None:
            raise ExplorerError("A conversation cannot have a pair. Add that text as a message.")
        conversation = Input(messages=tuple(checked_messages(text)), add_generation_prompt=add_generation_prompt)
        [chat] = running.encode([conversation])
        text = chat.text
    if add_special_tokens is None:
        add_special_tokens = chat is None
    # transformers takes an empty second text for none.
    given = Input(checked_text(text), None if pair == "" else pair, add_special_tokens=add_special_tokens)
    running.text_of(given)

    reply = running.ask(TraceStages(given))
    table, description = reply.table, reply.table.description
    tokens = [table.raws[token_id] for token_id in reply.ids]
    encoding = Encoding(
        given.text,
        reply.ids,
        tokens,
        reply.decoded,
        running.engine.name,
        description.versions,
        description.implementation,
        description.spelling,
        table.registered,
    )
    warnings = _doubled(encoding, reply.sequence_ids, profile_of(tokenizer).roles, is_chat=chat is not None)
    if chat and not add_special_tokens:
        [ids_if_added] = running.ids([chat.text], True)
        warnings += _chat_warnings(encoding, chat.ids, ids_if_added or [], has_doubled=bool(warnings))
    stages = stages_of(given.texts, reply, is_chat=chat is not None)
    words = words_of(given.texts, reply)
    return Trace(given.text, given.pair, stages, reply.type_ids, warnings, encoding, tokenizer, words)


def _doubled(encoding: Encoding, owners: list[int | None], roles: dict[str, str], is_chat: bool) -> list[str]:
    """A start or end token that stands twice because both the text and the tokenizer supplied it."""
    source = "chat template" if is_chat else "text"
    tokens, found = encoding.tokens, []
    for role, verb, outer, inner in (("BOS", "start", 0, 1), ("EOS", "end", -1, -2)):
        if len(tokens) < 2 or tokens[outer] != tokens[inner]:
            continue
        doubled = f"Doubled {role}: the ids {verb} with {quoted(tokens[outer])} twice."
        if owners[outer] is None and owners[inner] is not None:
            found.append(
                f"{doubled} The {source} has one and the tokenizer adds another. Pass `add_special_tokens=False`."
            )
        elif role == "BOS" and tokens[0] == roles.get("bos_token"):
            found.append(f"{doubled} Take one out of the {'post-processor' if owners[0] is None else source}.")
    return found


def _chat_warnings(
    encoding: Encoding, template_ids: list[int], ids_if_added: list[int], has_doubled: bool
) -> list[str]:
    found = []
    if not has_doubled and encoding.ids and ids_if_added[:2] == encoding.ids[:1] * 2:
        found.append(
            f"Doubled BOS ahead: the chat template writes {quoted(encoding.tokens[0])}, and so does the "
            "tokenizer. These ids are right, but `tokenizer(apply_chat_template(..., tokenize=False))` "
            "starts with two. Pass `add_special_tokens=False` there."
        )
    if template_ids != encoding.ids:
        found.append(
            "These are the ids of the rendered text. `apply_chat_template` itself gives others, "
            "because it treats control tokens inside messages as plain text."
        )
    return found
