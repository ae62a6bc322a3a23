"""Run a chat template, which is a program that may fail or never end."""

import signal
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from explorer.core import limits
from explorer.core.errors import ExplorerError, NotApplicable
from explorer.core.inputs import Conversation, checked_text
from explorer.core.wording import truncated
from explorer.engines.worker.adapter import Adapter, reason_of

_JINJA_FILES = ("<template>", "<unknown>")  # as Jinja names a template in a traceback
NO_TEMPLATE = (
    "This tokenizer has no chat template in this engine. Load an instruction-tuned model's "
    "tokenizer, such as HuggingFaceTB/SmolLM2-135M-Instruct, or give plain text."
)


class TemplateTimeout(ExplorerError):
    """A chat template passed its time limit."""


def render(adapter: Adapter, conversation: Conversation) -> str:
    return render_batch(adapter, [conversation])[0]


def render_batch(adapter: Adapter, alike: list[Conversation]) -> list[str]:
    """Returns the texts of conversations that have the same options. Releases before 4.40 take only one."""
    source, messages = template_source(adapter, alike[0]), [each.messages for each in alike]
    apply = partial(adapter.native.apply_chat_template, tokenize=False, **alike[0].template_arguments)
    try:
        with _time_limit():
            texts = apply(messages) if len(alike) > 1 else [apply(messages[0])]
    except TimeoutError as error:
        raise TemplateTimeout(f"{limits.TEMPLATE_TIME.error('The chat template')}{_line(source, error)}") from None
    except Exception as error:
        reason = reason_of(error).rstrip(".: ")
        raise ExplorerError(f"The chat template fails with {reason}.{_line(source, error)}") from None
    limits.TEXT.enforce(max(map(len, texts)), "What the chat template wrote")
    return list(map(checked_text, texts))


def template_source(adapter: Adapter, conversation: Conversation) -> str:
    if not getattr(adapter.native, "chat_template", None):
        raise NotApplicable(NO_TEMPLATE)
    if not hasattr(adapter.native, "get_chat_template"):  # before 4.43. Only an error's line is taken from this.
        return str(adapter.native.chat_template)
    try:
        return adapter.native.get_chat_template(tools=conversation.tools)
    except ValueError as error:  # several templates, and no default
        raise ExplorerError(str(error)) from None


def _line(source: str, error: Exception) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in _JINJA_FILES]
    if not frames or not frames[-1].lineno:
        return ""
    number = frames[-1].lineno
    line = "".join(source.split("\n")[number - 1 : number]).strip().replace("`", "ˋ")
    return f" That is at line {number}" + (f": `{truncated(line, 120)}`" if line else ".")


@contextmanager
def _time_limit() -> Iterator[None]:
    """Raises inside the template, so that the traceback has its line. It counts CPU time, whatever else is running."""
    if not hasattr(signal, "setitimer"):  # Windows, where the engine's own limit ends it
        yield
        return

    def stop(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, limits.TEMPLATE_TIME.value, 0.1)  # it repeats, as Jinja may swallow one
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
