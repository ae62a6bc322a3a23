"""Changes to a chat template's source. Each is made in several ways, and kept only if rendering confirms it.

A template is a program, so its statements are left alone. The body of its loop over the messages is captured
as `turn`, and new lines write that out: for the assistant, with marks or an end token put in.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from explorer.core.errors import ExplorerError
from explorer.core.inputs import GENERATION_MARK, Conversation, without_generation_marks
from explorer.features.chat.result import Chat
from explorer.features.chat.template import Source, Template, Templates, template_of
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
_CUT_INTO_TURNS = """\
{{% set whole +%}}{source}{{%+ endset %}}
{{%- set cut = "\\uffff" %}}
{{%- for turn in whole{marked}.split(cut) %}}
    {{%- if loop.first %}}
        {{{{- turn }}}}
    {{%- else %}}
{assistant}
    {{%- endif %}}
{{%- endfor %}}"""


def with_generation_marks(tokenizer: Tokenizer, own: Sequence[Conversation] = ()) -> Source | None:
    """It renders the samples and `own` as before, and the library's mask is the one that is worked out here."""

    def candidates(template: Template, chats: list[Chat]) -> Iterator[str]:
        answers = [(chat, answer) for chat in chats for answer in chat.layout.answers]
        seen = {
            template.generation_prompt,
            *(chat.text[slice(*chat.layout.marker_before(own))] for chat, own in answers),
        }
        openers = sorted(sorted(seen - {""}), key=len)
        last_texts = (chat.text[answer.start : answer.end] for chat, answer in answers)
        endings = sorted({each[0] for text in last_texts for each in template.endings.finditer(text)})
        source = without_generation_marks(template.source)
        yield from _with_assistant_lines(source, _mark_turn(openers, endings, "rfind", "max"))
        # Some templates write a turn's ends in other rounds of their loop. Their whole text is cut at each opener.
        cuts = [each for each in openers if not any(each != other and other in each for other in openers)]
        marked = "".join(f".replace({_literal(each)}, cut ~ {_literal(each)})" for each in cuts)
        lines = "\n".join(" " * 8 + each for each in _mark_turn(openers, endings, "find", "min"))
        yield _CUT_INTO_TURNS.format(source=source.removesuffix("\n"), marked=marked, assistant=lines)
        # What stands before an answer may be the end of the turn before, and no opener.
        yield from _with_assistant_lines(source, _mark_turn([], endings, "rfind", "max"))

    def is_right(before: Chat, after: Chat) -> bool:
        return (after.text, after.mask) == (before.text, after.layout.answer_mask)

    return _rewritten(tokenizer, own, candidates, is_right)


def _mark_turn(openers: list[str], endings: list[str], find: str, choose: str) -> list[str]:
    """Returns lines that write `turn` with marks, from the longest opener that it has to the chosen ending."""
    return [
        "{%- set at = namespace(start=0, ends=[]) %}",
        f"{{%- for opener in {_literal(openers)} if opener in turn %}}",
        "    {%- set at.start = turn.find(opener) + opener | length %}",
        "{%- endfor %}",
        f"{{%- for ending in {_literal(endings)} if ending in turn[at.start :] %}}",
        f"    {{%- set at.ends = at.ends + [turn.{find}(ending, at.start) + ending | length] %}}",
        "{%- endfor %}",
        f"{{%- set end = at.ends | {choose} if at.ends else [at.start, turn.rstrip() | length] | max %}}",
        "{{- turn[: at.start] }}{% generation %}{{ turn[at.start : end] }}{% endgeneration %}{{ turn[end:] }}",
    ]


def with_end_token(tokenizer: Tokenizer, own: Sequence[Conversation] = ()) -> Source | None:
    """Returns a template in which each of the assistant's turns ends with a learned `eos_token`."""

    def candidates(template: Template, chats: list[Chat]) -> Iterator[str]:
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


def _rewritten(
    tokenizer: Tokenizer,
    own: Sequence[Conversation],
    candidates: Callable[[Template, list[Chat]], Iterator[str]],
    is_right: Callable[[Chat, Chat], bool],
) -> Source | None:
    conversations = [*VARIED, *(replace(each, unlearned=()) for each in own if not each.is_plain)]

    def first_that_works(source: str) -> str | None:
        originals = read_chats(Templates(tokenizer, source), conversations, in_a_data_set=True)
        chats = [each for each in originals if isinstance(each, Chat)]
        for candidate in candidates(Template(tokenizer, source), chats):
            rewritten = read_chats(Templates(tokenizer, candidate), conversations, in_a_data_set=True)
            pairs = zip(originals, rewritten, strict=True)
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


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
