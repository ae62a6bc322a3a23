"""The tokenizers that a worker keeps loaded. An added token cannot be taken back, so each edit is loaded anew."""

import gc
import json
import time
from dataclasses import dataclass

from explorer.engines.protocol import Source
from explorer.engines.worker.adapter import Adapter

_MOST_FILE_BYTES = 24_000_000  # a loaded tokenizer takes up to 80 times the size of its largest file
_MOST_TOKENIZERS = 24
_IN_USE_SECONDS = 10


@dataclass
class _Entry:
    adapter: Adapter
    file_bytes: int
    last_used: float = 0


class Cache:
    def __init__(self, adapter: type[Adapter]) -> None:
        self._adapter = adapter
        self._entries: dict[str, _Entry] = {}

    def __contains__(self, source: Source) -> bool:
        return self._key(source) in self._entries

    def get(self, source: Source) -> Adapter:
        key = self._key(source)
        if key not in self._entries:
            while not self._has_room_for(source):
                del self._entries[self._least_recent()]
                gc.collect()
            self._entries[key] = _Entry(self._adapter(source).edited(source), source.largest_file)
        self._entries[key].last_used = time.monotonic()
        return self._entries[key].adapter

    def is_crowded(self, source: Source) -> bool:
        """Tells whether loading it would push out one that is in use, and whose user would then do the same."""
        if self._has_room_for(source):
            return False
        return time.monotonic() - self._entries[self._least_recent()].last_used < _IN_USE_SECONDS

    def _has_room_for(self, source: Source) -> bool:
        if len(self._entries) < 2:
            return True
        held = sum(entry.file_bytes for entry in self._entries.values())
        return len(self._entries) < _MOST_TOKENIZERS and held + source.largest_file <= _MOST_FILE_BYTES

    def _least_recent(self) -> str:
        return min(self._entries, key=lambda key: self._entries[key].last_used)

    def _key(self, source: Source) -> str:
        by_name = self._adapter.chooses_class_by(source.hub_name)
        return json.dumps([source.digest, by_name, vars(source.setup)])
