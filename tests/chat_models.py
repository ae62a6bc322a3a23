"""Small tokenizers with the chat formats of published families. The templates and conversations are model-written."""

import json
import re
from typing import NamedTuple

from hypothesis import strategies as st
from tokenizers import AddedToken

from explorer.tokenizer.value import files_of

_MARK = re.compile(r"\{%- (end)?generation %\}")


class Family(NamedTuple):
    style: str
    markers: list[str]
    end: str  # of the assistant's turn
    template: str  # with generation marks
    ordinary: tuple[str, ...] = ()

    @property
    def unmarked(self):
        return _MARK.sub(lambda mark: "{%- endif %}" if mark[1] else "{%- if true %}", self.template)


_DEFAULT_SYSTEM = r"""
{%- if messages[0].role != 'system' %}{{ '<|im_start|>system\nYou help the user.<|im_end|>\n' }}{% endif %}
{%- for m in messages %}
    {{- '<|im_start|>' + m.role + '\n' }}
    {%- if m.role == 'assistant' %}
        {%- generation %}{{ m.content + '<|im_end|>' }}{%- endgeneration %}
    {%- else %}{{ m.content + '<|im_end|>' }}{% endif %}
    {{- '\n' }}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"""

# As in Qwen3, only the answers after the last question keep their reasoning, and the last always has a block for it.
_THINKING = r"""
{%- if tools %}{{ '<|im_start|>system\nCall <name> of: ' + tools | tojson + '<|im_end|>\n' }}{% endif %}
{%- set state = namespace(asked=-1) %}
{%- for m in messages %}{% if m.role == 'user' %}{% set state.asked = loop.index0 %}{% endif %}{% endfor %}
{%- for m in messages %}
    {%- if m.role == 'assistant' %}
        {%- set thought, _, said = m.content.rpartition('</think>') %}
        {%- set thought = m.reasoning_content or thought.replace('<think>', '') %}
        {{- '<|im_start|>assistant\n' }}
        {%- generation %}
            {%- if loop.index0 > state.asked and (loop.last or thought) %}
                {{- '<think>\n' + thought.strip() + '\n</think>\n\n' + said.lstrip('\n') }}
            {%- else %}{{ said }}{% endif %}
            {%- for c in m.tool_calls or [] %}{{ '<tool_call>' + c.function | tojson + '</tool_call>' }}{% endfor %}
            {{- '<|im_end|>' }}
        {%- endgeneration %}
        {{- '\n' }}
    {%- elif m.role == 'tool' %}{{ '<|im_start|>user\nResult: ' + m.content + '<|im_end|>\n' }}
    {%- else %}{{ '<|im_start|>' + m.role + '\n' + m.content + '<|im_end|>\n' }}{% endif %}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"""

_ROLE_MARKERS = r"""
{%- for m in messages if m.role != 'tool' %}
    {{- '<|' + m.role + '|>\n' }}
    {%- if m.role == 'assistant' %}
        {%- generation %}{{ m.content + '<|end|>' }}{%- endgeneration %}
    {%- else %}{{ m.content + '<|end|>' }}{% endif %}
    {{- '\n' }}
{%- endfor %}
{{- '<|assistant|>\n' if add_generation_prompt else '</s>' }}"""

_HEADERS = r"""
{{- bos_token }}
{%- for m in messages %}
    {{- '<|head|>' + m.role + '<|body|>\n\n' }}
    {%- if m.role == 'assistant' %}
        {%- generation %}{{ m.content | trim + '<|eot|>' }}{%- endgeneration %}
    {%- else %}{{ m.content | trim + '<|eot|>' }}{% endif %}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|head|>assistant<|body|>\n\n' }}{% endif %}"""

_INSTRUCTIONS = r"""
{{- bos_token }}
{%- for m in messages %}
    {%- if m.role == 'assistant' %}
        {%- generation %}{{ ' ' + m.content + eos_token }}{%- endgeneration %}
    {%- else %}{{ '[INST] ' + m.content + '[/INST]' }}{% endif %}
{%- endfor %}"""

# As in DeepSeek-R1, the prompt opens a block of reasoning, and no answer keeps its own.
_NO_THOUGHTS = r"""
{%- for m in messages %}
    {%- if m.role == 'assistant' %}
        {{- '<|bot|>' }}{%- generation %}{{ m.content.split('</think>')[-1] + '<|stop|>' }}{%- endgeneration %}
    {%- else %}{{ '<|human|>' + m.content }}{% endif %}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|bot|><think>\n' }}{% endif %}"""

_CHATML = ["<|im_start|>", "<|im_end|>"]
FAMILIES = {
    "smollm": Family("gpt2", _CHATML, "<|im_end|>", _DEFAULT_SYSTEM),
    "qwen": Family("gpt2", _CHATML, "<|im_end|>", _THINKING, ("<think>", "</think>", "<tool_call>", "</tool_call>")),
    "phi": Family("llama2", ["<|system|>", "<|user|>", "<|assistant|>", "<|end|>"], "<|end|>", _ROLE_MARKERS),
    "llama": Family("llama3", ["<|head|>", "<|body|>", "<|eot|>"], "<|eot|>", _HEADERS),
    "r1": Family("gpt2", ["<|bot|>", "<|human|>", "<|stop|>"], "<|stop|>", _NO_THOUGHTS, ("<think>", "</think>")),
    "never prompted": Family("gpt2", _CHATML, "<|im_end|>", _DEFAULT_SYSTEM.replace("add_generation_prompt", "false")),
    "always prompted": Family("gpt2", _CHATML, "<|im_end|>", _DEFAULT_SYSTEM.replace("add_generation_prompt", "true")),
    "mistral": Family("llama2", ["[INST]", "[/INST]"], "</s>", _INSTRUCTIONS),
}


def in_transformers(family, trained, *, without=(), **flags):
    """Built by the library alone. `flags` are those of the token that ends a turn."""
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(files_of(trained(family.style)).folder())
    markers = [marker for marker in [*family.markers, "<|pad|>", "<|reserved_0|>"] if marker not in without]
    tokenizer.add_tokens(
        [AddedToken(each, special=True, normalized=False, **flags if each == family.end else {}) for each in markers]
    )
    tokenizer.add_tokens([AddedToken(each, normalized=False) for each in family.ordinary])
    tokenizer.eos_token, tokenizer.pad_token, tokenizer.chat_template = family.end, "<|pad|>", family.template
    return tokenizer


def saved(tokenizer, folder, **model_files):
    tokenizer.save_pretrained(folder)
    for name, content in model_files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder


def turns(*contents):
    """The user and the assistant, taking turns."""
    return [{"role": ("user", "assistant")[at % 2], "content": content} for at, content in enumerate(contents)]


TOOLS = [{"type": "function", "function": {"name": "tide", "description": "When the water is high."}}]
CALL = {"type": "function", "function": {"name": "tide", "arguments": {"port": "Bergen", "day": 3}}}
WITH_A_CALL = [
    {"role": "user", "content": "When is high tide?"},
    {"role": "assistant", "content": "", "tool_calls": [CALL]},
    {"role": "tool", "content": "14:05"},
    {"role": "assistant", "content": "Just after two."},
]

_PARTS = ["the river", "user", "assistant", " ", "\n", "é", "日本", "🙂", ".", "12", "qzj0o", '"']
_CONTENTS = st.lists(st.sampled_from(_PARTS), max_size=4).map("".join)


@st.composite
def conversations(draw):
    messages = turns(*draw(st.lists(_CONTENTS, min_size=2, max_size=6)))
    for message in messages[1::2]:
        if draw(st.booleans()):
            message["reasoning_content"] = draw(_CONTENTS)
    system = draw(st.lists(_CONTENTS, max_size=1))
    return [*({"role": "system", "content": each} for each in system), *messages]
