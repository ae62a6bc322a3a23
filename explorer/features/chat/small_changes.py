"""The search for a variable's value, or a small change of a chat template, after which a fault is gone."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from explorer.core.errors import ExplorerError
from explorer.core.inputs import Conversation
from explorer.core.wording import listed, truncated
from explorer.features.chat.result import Chat
from explorer.features.chat.template import Template, Templates
from explorer.features.chat.variables import find_variables
from explorer.features.chat.work import read_chats
from explorer.probing.conversations import VARIED
from explorer.tokenizer.value import Tokenizer

_MOST_CHANGES, _MOST_TRIED = 3, 60
_TAG = re.compile(r"\{%.*?%\}|\{\{.*?\}\}", re.DOTALL)
_CUT = re.compile(r"""\.split\((['"])[^'"]+\1\)\s*(\[-1\]|\|\s*last)""")
_POSITION_TEST = re.compile(r"\bloop\.last\b|\bloop\.index0?\s*[<>=]=?\s*[\w.]+(?![\w.]|\s*[-+|(])")
_WHOLE_TEST = re.compile(r"(?<=\bif )[^%]*?(?:think|reason)[^%]*?(?=\s*[-+]?%\})")


class TemplateChange(NamedTuple):
    description: str
    source: str
    sets_variable: bool = False


def find_small_change(
    tokenizer: Tokenizer, source: str, code: str, faulty: Sequence[Conversation]
) -> TemplateChange | None:
    """Returns the changed template with which these conversations lose that fault, and none gains another.

    It takes the first change that helps any of them, and goes on from there.
    """
    variables = faulty[0].variables
    conversations = [*faulty, *(each.with_defaults(variables) for each in VARIED)]

    def list_faults(text: str, tried: Sequence[Conversation]) -> set[tuple[int, str]]:
        found = set()
        for number, chat in enumerate(read_chats(Templates(tokenizer, text), tried)):
            codes = [finding.code for finding in chat.findings] if isinstance(chat, Chat) else ["refused"]
            found |= {(number, each) for each in codes}
        return found

    wanted = {(number, code) for number in range(len(faulty))}
    faults, descriptions = list_faults(source, conversations), []
    for _ in range(_MOST_CHANGES):
        texts = _render_in_steps(Template(tokenizer, source), faulty)
        for change in islice(chain(_set_variables(source, variables), _change_tests(source)), _MOST_TRIED):
            try:
                if _render_in_steps(Template(tokenizer, change.source), faulty) == texts:
                    continue
                after = list_faults(change.source, conversations)
            except ExplorerError:  # the changed template does not end
                continue
            # A variable is the template's own way, so it need not suit conversations of other kinds.
            gained = {number for number, _ in after - faults if number < len(faulty) or not change.sets_variable}
            if not gained and (faults - after) & wanted:
                source, faults = change.source, after
                descriptions.append(change.description)
                break
        else:
            return None
        if not faults & wanted:
            sentence = listed(descriptions)
            return TemplateChange(f"{sentence[0].upper()}{sentence[1:]}.", source)
    return None


def _render_in_steps(template: Template, conversations: Sequence[Conversation]) -> list[str | None]:
    """Returns the texts of the conversations and of their starts, which is a quick way to see that nothing changed."""
    starts = [
        replace(each, messages=each.messages[:count], add_generation_prompt=each.messages[count - 1]["role"] == "user")
        for each in conversations
        for count in range(1, len(each.messages))[-4:]
    ]
    return template.texts([*conversations, *starts])


def _set_variables(source: str, given: dict[str, object]) -> Iterator[TemplateChange]:
    for name, (line, values) in find_variables(source).items():
        for value in values:
            setting = f"{{%- set {name} = {json.dumps(value, ensure_ascii=False)} %}}"
            if name not in given:
                setting = f"{{%- if {name} is not defined %}}{setting}{{% endif %}}"
            description = (
                f"set `{name}={value!r}`, which line {line} of the template reads. You can pass that as a variable "
                "yourself, in training and in use, or have the repair make it the template's default"
            )
            # An empty expression follows, since Jinja drops a newline that comes right after a statement.
            yield TemplateChange(description, f"{setting}{{{{ '' }}}}{source}", sets_variable=True)


def _change_tests(source: str) -> Iterator[TemplateChange]:
    """Yields the template without each cut of a text, and with each test of a turn's place or reasoning decided."""
    for pattern, replacements in ((_CUT, [""]), (_POSITION_TEST, ["true", "false"]), (_WHOLE_TEST, ["true", "false"])):
        for found in (each for tag in _TAG.finditer(source) for each in pattern.finditer(source, *tag.span())):
            line, old = source.count("\n", 0, found.start()) + 1, truncated(" ".join(found[0].split()), 80)
            for new in replacements:
                action = f"write `{new}` for `{old}`" if new else f"take out `{old}`"
                changed = source[: found.start()] + new + source[found.end() :]
                yield TemplateChange(f"{action} in line {line} of the template", changed)
