"""Answers requests until its input closes."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any, BinaryIO

from explorer.core.encodings import Json
from explorer.core.errors import NotApplicable
from explorer.engines import protocol
from explorer.engines.start import collection_paused, end_with_parent
from explorer.engines.wire import frame, read_frame
from explorer.engines.worker import (
    chats,
    child,
    counting,
    describing,
    encoding,
    entries,
    options,
    splitting,
    tracing,
)
from explorer.engines.worker.adapter import reason_of
from explorer.engines.worker.cache import Cache

# By module and class, since each module imports what only its own engines have.
ADAPTERS = {
    "auto": ("auto_tokenizer", "Auto"),
    "fast": ("auto_tokenizer", "Fast"),
    "slow": ("auto_tokenizer", "Slow"),
    "file": ("adapters", "File"),
    "compiled": ("adapters", "Compiled"),
    "sentencepiece": ("adapters", "SentencePiece"),
    "tiktoken": ("adapters", "Tiktoken"),
    "transformers.js": ("transformers_js", "TransformersJs"),
    "llama.cpp": ("llama_cpp", "LlamaCpp"),
}
HANDLERS: dict[type, Callable[[Any, Any], Any]] = {
    protocol.Describe: describing.describe,
    protocol.GetProfile: describing.profile,
    protocol.CompleteModelConfig: describing.complete_model_config,
    protocol.GetPipeline: describing.pipeline,
    protocol.GetStages: describing.running_stages,
    protocol.GetPreset: describing.preset,
    protocol.GetLoadWarnings: describing.load_warnings,
    protocol.ListOptions: options.list_options,
    protocol.FindUnassigned: describing.unassigned,
    protocol.Encode: encoding.encode,
    protocol.EncodeIds: encoding.encode_ids,
    protocol.Decode: encoding.decode,
    protocol.DecodeInSteps: encoding.decode_in_steps,
    protocol.FindTokens: encoding.find_tokens,
    protocol.RenderChats: chats.render_chats,
    protocol.ListEntries: entries.list_entries,
    protocol.FindUnreachable: entries.find_unreachable,
    protocol.CountTokens: counting.count_tokens,
    protocol.LocateTokens: tracing.locate_tokens,
    protocol.TraceStages: tracing.trace_stages,
    protocol.ExplainSplit: splitting.explain_split,
}


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    greeting, _ = read_frame(requests)
    _bound_memory(greeting["memory"])
    module, name = ADAPTERS[greeting["adapter"]]
    try:
        with collection_paused():
            adapter = getattr(import_module(f"explorer.engines.worker.{module}"), name)
            adapter.import_library(greeting["settings"])
            gc.freeze()  # or each full collection walks the whole library
    except Exception as error:
        replies.write(frame({"status": "failed", "value": f"its library does not start. {reason_of(error)}"}))
        replies.flush()
        return
    gc.set_threshold(50_000)  # a batch's offsets are many small objects with no cycles
    cache = Cache(adapter)
    reply = frame({"status": "ok", "value": adapter.versions})
    while True:
        replies.write(reply)
        replies.flush()
        try:
            message, _ = read_frame(requests)
        except EOFError:
            child.stop()
            os._exit(0)
        _set_alarm(message["seconds"])
        reply = _answer(message, cache)
        _set_alarm(None)


def _answer(message: Json, cache: Cache) -> bytes:
    request = protocol.REQUESTS[message["request"]].from_json(message["arguments"])
    handle = HANDLERS[type(request)]
    source = protocol.Source.from_json(message["source"])
    # Editing a copy-on-write copy of this process is far cheaper than loading the files again.
    in_a_fork = (
        hasattr(os, "fork")
        and source not in cache
        and source != source.as_loaded()
        and (source.is_trial or cache.is_crowded(source))
    )
    try:
        adapter = cache.get(source.as_loaded() if in_a_fork else source)
    except BaseException as error:  # a Rust panic is no Exception
        return _frame_failure(error, "load-failed")
    if in_a_fork:
        return _reply_from_a_fork(lambda: handle(adapter.edited(source), request), message["seconds"])
    return _reply(lambda: handle(adapter, request))


def _reply(work: Callable[[], Any]) -> bytes:
    try:
        return frame({"status": "ok", "value": work()})
    except BaseException as error:
        return _frame_failure(error, "failed")


def _frame_failure(error: BaseException, status: str) -> bytes:
    if isinstance(error, NotApplicable):
        return frame({"status": "not-applicable", "value": str(error)})
    if isinstance(error, MemoryError):
        return frame({"status": "out-of-memory", "value": None})
    return frame({"status": status, "value": reason_of(error)})


def _reply_from_a_fork(work: Callable[[], Any], seconds: int) -> bytes:
    readable, writable = os.pipe()
    fork = os.fork()
    if fork == 0:
        try:
            end_with_parent()
            _set_alarm(seconds)
            gc.disable()  # a collection would touch, and so copy, every page
            os.environ["TOKENIZERS_PARALLELISM"] = "false"  # the thread pool was not copied
            with os.fdopen(writable, "wb") as pipe:
                pipe.write(_reply(work))
        finally:
            child.stop()
            os._exit(0)
    os.close(writable)
    with os.fdopen(readable, "rb") as pipe:
        reply = pipe.read()
    _, status = os.waitpid(fork, 0)
    if status or not reply:
        return frame({"status": "failed", "value": "it crashed on this edit."})
    return reply


def _set_alarm(seconds: int | None) -> None:
    """Sets an alarm that ends a stuck worker whose client is gone, a little after the client's time limit."""
    if hasattr(signal, "alarm"):
        signal.alarm(0 if seconds is None else seconds + 5)


def _bound_memory(limit: int) -> None:
    """Has the system bound our memory, since an allocation can be quicker than the client's next look."""
    if sys.platform == "linux":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (limit if hard < 0 else min(limit, hard), hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
