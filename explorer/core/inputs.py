"""What a tokenizer is called with, and the checks that refuse what no engine could be given."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from numbers import Integral
from typing import Literal, TypeGuard

from explorer.core import limits
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.wording import argument, first_few, listed, quoted

InputKind = Literal["text", "pair of texts", "list of words", "conversation"]
_EXAMPLE = "[{'role': 'user', 'content': 'Hello'}]"
GENERATION_MARK = re.compile(r"\{%(?P<before>[-+]?)\s*(?P<end>end)?generation\s*(?P<after>[-+]?)%\}")
_CALL_ARGUMENTS = frozenset(
    (
        *("self", "conversation", "conversations", "messages", "tools", "chat_template", "add_generation_prompt"),
        *("continue_final_message", "tokenize", "padding", "truncation", "max_length", "return_tensors"),
        *("return_dict", "return_assistant_tokens_mask", "tokenizer_kwargs", "sanitize_control_tokens"),
    )
)
_COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)


@dataclass(frozen=True)
class Input:
    """A text, a pair of texts, a list of words or a conversation, with the call's options."""

    text: str = ""
    pair: str | None = None  # the second text
    words: tuple[str, ...] | None = None  # in place of `text`: a text that is split into words already
    messages: tuple[Json, ...] | None = None  # in place of `text`: a conversation
    add_special_tokens: bool = True  # a conversation gets only those that its chat template writes
    add_generation_prompt: bool = False
    max_length: int | None = None  # truncates
    pair_words: tuple[str, ...] | None = None  # the second list of words
    tools: list[Json] | None = None  # these two are for a conversation's template
    variables: Json = field(default_factory=dict)

    def __hash__(self) -> int:
        return hash((self.text, self.pair, self.max_length) if self.text else (*self.parts,))  # a dict has no hash

    @property
    def kind(self) -> InputKind:
        if self.messages is not None:
            return "conversation"
        if self.words is not None:
            return "list of words"
        return "text" if self.pair is None else "pair of texts"

    @property
    def features(self) -> list[str]:
        """Returns the names of what sets it apart from a plain text."""
        features: list[str] = [] if self.kind == "text" else [self.kind]
        return features if self.max_length is None else [*features, "max_length"]

    @property
    def is_plain(self) -> bool:
        """Tells whether it is one text, which is not truncated."""
        return self.pair is None and self.words is None and self.messages is None and self.max_length is None

    @property
    def conversation(self) -> "Conversation":
        return Conversation(list(self.messages or ()), self.tools, self.add_generation_prompt, self.variables)

    @property
    def texts(self) -> list[str]:
        return [self.text] if self.pair is None else [self.text, self.pair]

    @property
    def parts(self) -> list[str]:
        """Returns all that the user wrote: the one or two texts, the words, or the messages' contents."""
        if self.messages is not None:
            return [message["content"] for message in self.messages if _has_text(message)]
        return self.texts if self.words is None else [*self.words, *(self.pair_words or ())]

    @property
    def halves(self) -> list["Input"]:
        """Returns the one or two texts, or lists of words, each alone and without special tokens."""
        if self.words is None:
            return [Input(text, add_special_tokens=False) for text in self.texts]
        return [Input(words=words, add_special_tokens=False) for words in (self.words, self.pair_words) if words]

    def join_words(self) -> "Input":
        """Returns the input with each list of words joined into a text."""
        if self.words is None:
            return self
        pair = " ".join(self.pair_words) if self.pair_words else None
        return replace(self, text=" ".join(self.words), pair=pair, words=None, pair_words=None)

    def with_parts(self, parts: Iterable[str]) -> "Input":
        """Returns the same kind of input with these parts in place of its own.

        >>> Input("a", pair="b").with_parts(["c", "d"]).texts
        ['c', 'd']
        """
        new = iter(parts)
        if self.messages is not None:
            messages = [each | {"content": next(new)} if _has_text(each) else each for each in self.messages]
            return replace(self, messages=tuple(messages))
        if self.words is not None:
            return replace(self, words=tuple(islice(new, len(self.words))), pair_words=tuple(new) or None)
        return replace(self, text=next(new), pair=next(new, None))

    def changed(self, change: Callable[[str], str]) -> "Input":
        """Returns the input with that change made to each of its parts."""
        return self.with_parts(map(change, self.parts))

    @property
    def argument(self) -> str | list[str] | list[Json]:
        """Returns what `encode` and `compare` take as `text`."""
        if self.messages is not None:
            return list(self.messages)
        return self.text if self.words is None else list(self.words)

    @property
    def options(self) -> Json:
        """Returns the other arguments of `encode` and `compare`, where those are not the defaults."""
        options: Json = {} if self.add_special_tokens else {"add_special_tokens": False}
        if self.pair is not None:
            options["pair"] = self.pair
        if self.pair_words:
            options["pair"] = list(self.pair_words)
        if self.max_length is not None:
            options["max_length"] = self.max_length
        return options | self.conversation.options


@dataclass(frozen=True)
class Conversation:
    """What a chat template is given."""

    messages: list[Json]
    tools: list[Json] | None = None
    add_generation_prompt: bool = False
    variables: Json = field(default_factory=dict)  # such as `enable_thinking`
    unlearned: Sequence[int] = ()  # the numbers of the messages that a data set keeps out of the loss, as a prompt's
    is_plain: bool = False  # a prompt and a completion as two texts, which a trainer joins with no template

    @property
    def options(self) -> Json:
        """Returns the other arguments of `chat` and `compare`, where those are not the defaults."""
        given = {"tools": self.tools, "add_generation_prompt": self.add_generation_prompt, "variables": self.variables}
        return {name: value for name, value in given.items() if value}

    @property
    def template_arguments(self) -> Json:
        """Returns the same as arguments of `apply_chat_template`."""
        return {name: value for name, value in self.options.items() if name != "variables"} | self.variables

    def choose_template(self, templates: str | Mapping[str, str] | None) -> str | None:
        """Returns the one of a tokenizer's templates that renders it."""
        if isinstance(templates, Mapping):
            return templates.get("tool_use" if self.tools and "tool_use" in templates else "default")
        return templates

    def with_defaults(self, variables: Json) -> "Conversation":
        """Returns it with these variables too, where it has no value of its own."""
        return replace(self, variables=variables | self.variables) if variables else self

    def as_input(self) -> Input:
        return Input(
            messages=tuple(self.messages),
            add_generation_prompt=self.add_generation_prompt,
            tools=self.tools,
            variables=self.variables,
        )


def quoted_input(given: Input) -> str:
    """Returns the input as it stands in a sentence.

    >>> quoted_input(Input("a", pair="b", max_length=6))
    'the pair `a` and `b` with max_length=6'
    """
    if given.messages is not None:
        turns = [f"{quoted(str(each['role']))}: {quoted(str(each.get('content') or ''))}" for each in given.messages]
        wording = f"the conversation {first_few(turns, 4, ', ')}"
    elif given.words is not None:
        wording = f"the list of words {first_few(map(quoted, given.parts), 6)}"
    elif given.pair is not None:
        wording = f"the pair {quoted(given.text)} and {quoted(given.pair)}"
    else:
        wording = quoted(given.text)
    shown = {name: value for name, value in given.options.items() if name not in ("pair", "variables")}
    options = [name if name == "tools" else f"{name}={value!r}" for name, value in (shown | given.variables).items()]
    return f"{wording} with {listed(options)}" if options else wording


def _has_text(message: Json) -> bool:
    return isinstance(message.get("content"), str)


def checked_flag(value: object, name: str) -> bool:
    """Returns the value as a bool. A text such as "False" is refused, since it would count as true."""
    if isinstance(value, str | bytes) or value not in (True, False, None):
        raise ExplorerError(f"`{name}` must be True or False, not {type(value).__name__}.")
    return bool(value)


def checked_input(
    text: object,
    add_special_tokens: object = True,
    pair: object = None,
    max_length: object = None,
    **for_template: object,
) -> Input:
    """Returns the input for the arguments of `encode`. `text` may also be a list of words or of messages.

    `for_template` has the further arguments of `checked_conversation`.

    >>> checked_input(["New", "York"]).words
    ('New', 'York')
    """
    given = _checked_kind_of_input(text, add_special_tokens, pair, max_length)
    if given.messages is not None:
        return replace(checked_conversation(given.messages, **for_template).as_input(), max_length=given.max_length)
    if named := [name for name, value in for_template.items() if value]:
        raise ExplorerError(f"{argument(named[0] + '=')} is for a conversation. Give a list of messages.")
    return given


def _checked_kind_of_input(text: object, add_special_tokens: object, pair: object, max_length: object) -> Input:
    specials, length = checked_flag(add_special_tokens, "add_special_tokens"), checked_length(max_length)
    if isinstance(text, str | bytes | Mapping | set | frozenset) or not isinstance(text, Iterable):
        if pair is not None and not isinstance(pair, str):
            raise ExplorerError(f"The pair must be a string, not {type(pair).__name__}.")
        second = None if pair is None else checked_text(pair)
        return Input(checked_text(text), second, add_special_tokens=specials, max_length=length)
    items = list(text)
    if not items:
        raise ExplorerError("The list is empty. Give at least one word or message.")
    if any(isinstance(item, Mapping) for item in items):
        if pair is not None:
            raise ExplorerError("A conversation cannot have a pair. Add that text as a message.")
        return Input(messages=tuple(checked_messages(items)), max_length=length)
    if pair is not None and not (isinstance(pair, list | tuple) and pair):
        raise ExplorerError("The pair of a list of words must be a list of words too.")
    second_words = None if pair is None else _checked_words(pair)
    return Input(words=_checked_words(items), pair_words=second_words, add_special_tokens=specials, max_length=length)


def _checked_words(words: Sequence[object]) -> tuple[str, ...]:
    for word in words:
        if not isinstance(word, str):
            raise ExplorerError(f"Each word must be a string, not {type(word).__name__}.")
    checked_text(" ".join(map(str, words)))
    return tuple(map(str, words))


def checked_length(max_length: object) -> int | None:
    if max_length is None:
        return None
    if isinstance(max_length, bool) or not isinstance(max_length, Integral) or int(max_length) < 1:
        raise ExplorerError(f"max_length must be a whole number of tokens, 1 or more, not {max_length!r}.")
    return min(int(max_length), sys.maxsize)  # a model_max_length of 1e30 stands for no limit, and overflows in Rust


def check_whole_number(name: str, value: object) -> int:
    """Returns the argument of that name as an int, and raises unless it is a whole number of 1 or more.

    >>> check_whole_number("vocab_size", 2e3)
    2000
    """
    if isinstance(value, float) and value.is_integer() and value >= 1:
        return int(value)
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1:
        return int(value)
    instead = "" if value is None else f", not {value!r}"  # a field that was left empty
    raise ExplorerError(f"{argument(name)} must be a whole number of 1 or more{instead}.")


def checked_text(text: object) -> str:
    if not isinstance(text, str):
        raise ExplorerError(f"The text must be a string, not {type(text).__name__}.")
    limits.TEXT.enforce(len(text), "The text")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise ExplorerError(
            f"Character {error.start + 1} is a lone surrogate (U+{ord(text[error.start]):04X}), "
            "which is not text. Remove it, or read the source with the right encoding."
        ) from None
    return text


def checked_messages(messages: object) -> list[Json]:
    """Returns a copy of the messages that holds plain JSON values only."""
    if not _is_conversation(messages):
        raise ExplorerError(
            f"A conversation is a list of messages with a role each, as in {_EXAMPLE}. "
            "For two plain texts, give the second as pair=."
        )
    return _copy_as_json([dict(message) for message in messages], f"Messages take plain values, as in {_EXAMPLE}")


def checked_conversation(
    messages: object, tools: object = None, add_generation_prompt: object = False, variables: object = None
) -> Conversation:
    """Returns the conversation for the arguments of `chat`."""
    if not _is_conversation(messages):
        raise ExplorerError(f"A conversation is a list of messages with a role each, as in {_EXAMPLE}.")
    if tools is not None:
        advice = "The tools are a list of JSON schemas"
        if not (isinstance(tools, list | tuple) and all(isinstance(tool, Mapping) for tool in tools)):
            raise ExplorerError(f"{advice}. For a Python function, give transformers.utils.get_json_schema(function).")
        tools = _copy_as_json([dict(tool) for tool in tools], advice)
    is_prompted = checked_flag(add_generation_prompt, "add_generation_prompt")
    return Conversation(checked_messages(messages), tools, is_prompted, checked_variables(variables))


def checked_variables(variables: object) -> Json:
    """Returns a copy of a chat template's variables that holds plain JSON values only."""
    if variables is None:
        return {}
    advice = "A template's variables are a dict of names and plain values, such as {'enable_thinking': False}"
    if not (isinstance(variables, Mapping) and all(isinstance(name, str) for name in variables)):
        raise ExplorerError(f"{advice}.")
    if taken := sorted(_CALL_ARGUMENTS.intersection(variables)):
        raise ExplorerError(f"`{taken[0]}` is an argument of apply_chat_template, and no variable. Leave it out.")
    return _copy_as_json([dict(variables)], advice)[0]


def _copy_as_json(records: list[Json], advice: str) -> list[Json]:
    try:
        written = json.dumps(records, ensure_ascii=False, default=_as_list)
    except (TypeError, ValueError, RecursionError) as error:
        raise ExplorerError(f"{advice} ({error}).") from None
    return json.loads(checked_text(written))


def _as_list(value: object) -> object:
    """Returns an array as a list, since pandas holds the lists of a Parquet file as arrays."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"{type(value).__name__} is not JSON")
    return value.tolist()


def _is_conversation(value: object) -> TypeGuard[Sequence[Mapping[str, object]]]:
    if not (isinstance(value, list | tuple) and value):
        return False
    return all(isinstance(message, Mapping) and "role" in message for message in value)


def checked_regex(pattern: object, subject: str) -> str:
    """Returns the pattern, and raises if `tokenizers` cannot compile it."""
    from tokenizers import Regex

    try:
        Regex(checked_text(pattern))
    except Exception as error:  # tokenizers raises a bare Exception
        reason = str(error).removeprefix("Oniguruma error: ").rstrip(".")
        raise ExplorerError(f"{subject} is not a regex that `tokenizers` can use ({reason}).") from None
    return str(pattern)


def has_generation_marks(source: str) -> bool:
    """Tells whether a chat template marks, outside its comments, what the assistant is to learn.

    >>> has_generation_marks("{%- generation %}"), has_generation_marks("{# {% generation %} #}")
    (True, False)
    """
    return bool(GENERATION_MARK.search(_COMMENT.sub("", source)))


def without_generation_marks(source: str) -> str:
    """Puts a statement that does nothing in place of each mark, so that Jinja trims the same whitespace.

    >>> without_generation_marks("{%- generation %}a{% endgeneration -%}")
    '{%- if true %}a{% endif -%}'
    """
    return GENERATION_MARK.sub(
        lambda mark: f"{{%{mark['before']} {'endif' if mark['end'] else 'if true'} {mark['after']}%}}", source
    )
