"""Model-written conversations, on which a template is checked and a change to it is tried."""

from explorer.core.encodings import Json
from explorer.core.inputs import Conversation


def _turns(*pairs: tuple[str, str]) -> list[Json]:
    return [{"role": role, "content": content} for role, content in pairs]


_QUESTION = ("user", "Hello")
_EXCHANGES = (_QUESTION, ("assistant", "Hi there."), ("user", "Name a colour."), ("assistant", "Green."))
_WEATHER = {
    "name": "weather",
    "description": "The weather in a city.",
    "parameters": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
}
_CALL = {"id": "call00001", "type": "function", "function": {"name": "weather", "arguments": {"city": "Oslo"}}}

ONE_QUESTION = Conversation(_turns(_QUESTION))
TWO_EXCHANGES = Conversation(_turns(*_EXCHANGES))
WITH_TOOLS = Conversation(
    [
        {"role": "user", "content": "Is it raining in Oslo?"},
        {"role": "assistant", "content": "", "tool_calls": [_CALL]},
        {"role": "tool", "tool_call_id": "call00001", "content": "Dry, 12 °C"},
        {"role": "assistant", "content": "No, it is dry."},
    ],
    tools=[{"type": "function", "function": _WEATHER}],
)
WITH_REASONING = Conversation(
    [
        *_turns(_QUESTION),
        {"role": "assistant", "reasoning_content": "A greeting.", "content": "Hi."},
        *_turns(*_EXCHANGES[2:]),
    ]
)
VARIED = (
    ONE_QUESTION,
    TWO_EXCHANGES,
    WITH_TOOLS,
    Conversation(_turns(*_EXCHANGES[:3]), add_generation_prompt=True),
    Conversation(_turns(("system", "Answer briefly."), *_EXCHANGES[:2])),
    Conversation(_turns(("user", " Indent this.\n"), ("assistant", "\n    x = 1\n"))),
    Conversation(WITH_REASONING.messages[:2]),
)

CHATML = """\
{%- for message in messages %}
    {{- '<|im_start|>' + message.role + '\\n' + message.content + '<|im_end|>\\n' }}
{%- endfor %}
{%- if add_generation_prompt %}
    {{- '<|im_start|>assistant\\n' }}
{%- endif %}"""
