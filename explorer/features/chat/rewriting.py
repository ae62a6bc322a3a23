"""Changes to a chat template's source. Each is made in several ways, and kept only if rendering confirms it.

A template is a program, so its statements are left alone. The body of its loop over the messages is captured
as `turn`, and new lines write that out: for the assistant, with marks or an end token put in.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence

from explorer.core.errors import ExplorerError
from explorer.core.inputs import GENERATION_MARK, Conversation
from explorer.features.chat.result import Chat
from explorer.features.chat.template import Source, Template, template_of
from explorer.features.chat.work import read_chats
from explorer.probing.conversations import VARIED
from explorer.tokenizer.value import Tokenizer

_LOOP_TAG = re.compile(
    r"\{%(?P<before>[-+]?)\s*(?:endfor|for\s+(?P<variable>[^%]+?)\s+in\b.*?)\s*(?P<after>[-+]?)%\}", re.S
)
_OUTPUT = """
    {{%- if {message}['role'] == 'assistant' %}}
{assistant}
    {{%- else %}}
        {{{{- turn }}}}
    {{%- endif %}}
"""


def with_generation_marks(tokenizer: Tokenizer, own: Sequence[Conversation] = ()) -> Source | None:
    """It renders the samples and `own` as before, and the library's mask is the one that is worked out here."""

    def candidates(template: Template) -> Iterator[str]:
        prompt, ending = _literal(template.generation_prompt), _literal(template.end_marker or "")
        start = f"turn.find({prompt}) + {prompt} | length if {prompt} in turn else 0"
        end = "turn.rstrip() | length"
        if template.end_marker:
            end = f"turn.rfind({ending}) + {ending} | length if {ending} in turn else {end}"
        lines = [
            f"{{%- set start = {start} %}}",
            f"{{%- set end = {end} %}}",
            "{{- turn[:start] }}{% generation %}{{ turn[start:end] }}{% endgeneration %}{{ turn[end:] }}",
        ]
        return _with_assistant_lines(without_generation_marks(template.source), lines)

    def is_right(before: Chat, after: Chat) -> bool:
        return (after.text, after.mask) == (before.text, after.layout.answer_mask)

    return _rewritten(tokenizer, own, candidates, is_right)


def with_end_token(tokenizer: Tokenizer, own: Sequence[Conversation] = ()) -> Source | None:
    """Returns a template in which each of the assistant's turns ends with a learned `eos_token`."""

    def candidates(template: Template) -> Iterator[str]:
        yield GENERATION_MARK.sub(_end_token_before_mark, template.source)
        lines = ["{{- turn.rstrip() + eos_token + turn[turn.rstrip() | length :] }}"]
        yield from _with_assistant_lines(template.source, lines)

    def is_right(before: Chat, after: Chat) -> bool:
        end = after.layout.template.profile.roles.get("eos_token", "")
        is_same_otherwise = after.text.replace(end, "") == before.text.replace(end, "")
        return is_same_otherwise and all(stop is not None and after.mask[stop] for stop in after.stops)

    return _rewritten(tokenizer, own, candidates, is_right)


def _end_token_before_mark(mark: re.Match[str]) -> str:
    return f"{{%{mark['before']} if true %}}{{{{ eos_token }}}}{{% endif %}}{mark[0]}" if mark["end"] else mark[0]


def without_generation_marks(source: str) -> str:
    """Puts a statement that does nothing in place of each mark, so that Jinja trims the same whitespace.

    >>> without_generation_marks("{%- generation %}a{% endgeneration -%}")
    '{%- if true %}a{% endif -%}'
    """
    return GENERATION_MARK.sub(
        lambda mark: f"{{%{mark['before']} {'endif' if mark['end'] else 'if true'} {mark['after']}%}}", source
    )


def _rewritten(
    tokenizer: Tokenizer,
    own: Sequence[Conversation],
    candidates: Callable[[Template], Iterator[str]],
    is_right: Callable[[Chat, Chat], bool],
) -> Source | None:
    conversations = [*VARIED, *own]

    def first_that_works(source: str) -> str | None:
        template = Template(tokenizer, source)
        originals = read_chats(template, conversations)
        for candidate in candidates(template):
            pairs = list(zip(originals, read_chats(Template(tokenizer, candidate), conversations), strict=True))
            written = [(before, after) for before, after in pairs if not isinstance(before, ExplorerError)]
            if written and all(isinstance(after, Chat) and is_right(before, after) for before, after in written):
                return candidate
        return None

    sources = template_of(tokenizer) or ""
    if isinstance(sources, str):
        return first_that_works(sources)
    by_name = {name: first_that_works(source) for name, source in sources.items()}
    return {name: by_name[name] or sources[name] for name in sources} if by_name.get("default") else None


def _with_assistant_lines(source: str, lines: list[str]) -> Iterator[str]:
    """Once for each loop, since only rendering shows which of them writes the turns. The longest comes first."""
    loops, opened = [], []
    for tag in _LOOP_TAG.finditer(source):
        if tag["variable"]:
            opened.append(tag)
        elif opened:
            loops.append((opened.pop(), tag))
    for opening, closing in sorted(loops, key=lambda loop: loop[0].start() - loop[1].start()):
        if opening["variable"].isidentifier():
            # The body keeps the whitespace control that it had on each side.
            body = f"{{% set turn {opening['after']}%}}{source[opening.end() : closing.start()]}"
            body += f"{{%{closing['before']} endset %}}"
            output = _OUTPUT.format(message=opening["variable"], assistant="\n".join(" " * 8 + each for each in lines))
            yield f"{source[: opening.end()]}{body}{output}{{%- endfor {closing['after']}%}}{source[closing.end() :]}"


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
