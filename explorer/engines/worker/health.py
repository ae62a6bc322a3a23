"""Operations for the health checks and the proof of an export."""

from typing import Any

from adapters import Adapter


def chat(adapter: Adapter) -> dict[str, list[int]]:
    """The ids of a rendered chat, as a plain call gives them and with no special tokens added."""
    templates = adapter.native.chat_template
    chosen = templates.get("default", next(iter(templates.values()))) if isinstance(templates, dict) else None
    messages: list[Any] = [{"role": "user", "content": "Hello"}]
    text = adapter.native.apply_chat_template(messages, chat_template=chosen, tokenize=False)[:200]
    return {"ids": adapter.encode(text, True), "bare_ids": adapter.encode(text, False)}


def provenance(adapter: Adapter) -> str:
    """'BartTokenizer, transformers 4.57.6', even for a tokenizer that can encode nothing."""
    return ", ".join([type(adapter.native).__name__, *(f"{name} {v}" for name, v in adapter.versions.items())])
