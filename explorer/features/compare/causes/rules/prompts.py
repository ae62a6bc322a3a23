"""A server or a browser renders a chat template with other variables, and another Jinja, than transformers."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from explorer.core.edits import LoadOption
from explorer.core.encodings import Encoding
from explorer.core.rules import Example
from explorer.core.wording import keywords, quoted
from explorer.features.chat import find_variables
from explorer.features.compare.causes.catalogue import CAUSES, LLAMA_CPP, TRANSFORMERS_JS, Hypothesis
from explorer.features.compare.causes.changes import Change, of_conversation, rewrite_filter, set_option
from explorer.features.compare.causes.disagreement import Disagreement

_ENGINES = ("llama.cpp", "fast")
_HELLO = {"messages": ({"role": "user", "content": "Hi"},)}
_DATES = {"date_string": "%d %b %Y", "datetime": "%b %d %Y"}  # as llama-server writes them
_PASS_IT = "Give it to `apply_chat_template`, and to llama-server in `chat_template_kwargs`."


def _example(template: str, *edits: LoadOption, engines: tuple[str, str] = _ENGINES, **call: bool) -> Example:
    written = LoadOption("chat_template", "{% for each in messages %}{{ each.content }}{% endfor %}" + template)
    return Example("gpt2", [written, *edits], engines=engines, call=_HELLO | call)


def _find_template(case: Disagreement) -> str:
    """Returns the chat template if the engines' prompts differ, and otherwise nothing."""
    templates = case.options.get("chat_template") or case.profile.settings.get("chat_template")
    template = case.trial.input.conversation.choose_template(templates)
    return template if case.renderers_differ and isinstance(template, str) else ""


@CAUSES.register(
    "server-sets-a-variable",
    order=-4,
    applies_to=[LLAMA_CPP],
    example=_example("{% if enable_thinking %}<think>{% endif %}"),
)
def server_sets_a_variable(case: Disagreement, server: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """llama-server turns `enable_thinking` on and fills in today's date, where transformers leaves both unset."""
    for name, variable in find_variables(_find_template(case)).items():
        values = [date.today().strftime(_DATES[name])] if name in _DATES else variable.values
        if name in case.trial.input.variables or name not in (*_DATES, "enable_thinking"):
            continue
        settings: dict[str, Change] = {}
        for value in values or [True, False]:
            stated = keywords({name: value})
            settings[stated] = of_conversation(f"`{stated}` for the template", _PASS_IT, {name: value})
        for stated, change in settings.items():
            if case.is_unmoved(server, change):
                yield Hypothesis(
                    f"{server.engine} renders the template with `{stated}`, which line {variable.line} reads. "
                    f"{other.engine} leaves that unset.",
                    experiments=[change],
                    fixes=sorted(settings.values(), key=lambda each: not case.is_unmoved(other, each)),
                )


@CAUSES.register(
    "server-adds-tokens-to-prompt",
    order=-3,
    applies_to=[LLAMA_CPP],
    example=_example("", LoadOption("add_bos_token", True)),
)
def server_adds_tokens(case: Disagreement, server: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """llama-server puts BOS and EOS round a prompt as round any text, and transformers leaves that to the template."""
    for name, at in (("add_bos_token", 0), ("add_eos_token", -1)) if _find_template(case) else ():
        if server.ids and [server.ids[at]] != other.ids[at:][:1] and server.ids[at] in server.registered:
            unset = set_option(name, False)
            flag = f"`--override-kv tokenizer.ggml.{name}=bool:false`"
            yield Hypothesis(
                f"{server.engine} adds {quoted(server.tokens[at])} to the prompt, which the template does not write.",
                experiments=[unset],
                fixes=[replace(unset, cost=f"For a GGUF that exists, pass {flag}.")],
            )


@CAUSES.register(
    "server-opens-an-answer",
    order=-2,
    applies_to=[LLAMA_CPP],
    example=_example("{% if add_generation_prompt is not defined or add_generation_prompt %}A:{% endif %}"),
)
def server_opens_an_answer(case: Disagreement, server: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """llama-server is made to ask for an answer, and renders some templates so even without a generation prompt."""
    if _find_template(case) and not case.trial.input.add_generation_prompt:
        asking = of_conversation("`add_generation_prompt=True`", "A server always asks so.", add_generation_prompt=True)
        yield Hypothesis(
            f"{server.engine} ends this prompt as for a further answer, even without a generation prompt.",
            experiments=[asking],
            fixes=[asking],
            is_last_resort=True,
        )


@CAUSES.register(
    "renderer-filters-otherwise",
    order=-1,
    applies_to=[LLAMA_CPP, TRANSFORMERS_JS],
    even_if_both=True,
    example=_example("{{ 'a' | safe + '\"' }}", engines=("transformers.js", "fast")),
)
def renderer_filters_otherwise(case: Disagreement, port: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """A runtime has a Jinja of its own, in which a filter such as `safe` does something else than in Python's."""
    template = _find_template(case)
    for name in dict.fromkeys(re.findall(r"\|\s*([a-z]+)\b(?![(|>_])", template)):
        without = rewrite_filter(template, name, "")
        if case.is_unmoved(port, without):
            yield Hypothesis(
                f"The filter `{name}` changes what the template writes in {other.engine}, and not in {port.engine}.",
                experiments=[without],
                fixes=[without],
            )
