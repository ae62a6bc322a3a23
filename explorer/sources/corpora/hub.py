"""A Hub data set by name, streamed by `datasets`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from explorer.core import hosting
from explorer.core.errors import ExplorerError


def rows(name: str, *, subset: str | None = None, split: str = "train") -> Iterator[dict[str, Any]]:
    name = name.strip().removeprefix("https://huggingface.co/datasets/").rstrip("/")
    # `datasets` also takes a folder, and words such as "csv" that mean the working folder.
    if hosting.is_hosted() and (not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) or Path(name).exists()):
        raise ExplorerError(f"{name!r} is not the name of a Hub data set. Write it as owner/name.")
    import datasets  # slow to import

    try:
        stream = datasets.load_dataset(name, subset or None, split=split, streaming=True, token=hosting.hub_token())
        if stream.features:
            stream = stream.decode(False)  # pictures and sound stay undecoded
        yield from stream
    except Exception as error:  # the library raises many kinds, and its messages list the subsets and splits
        raise ExplorerError(
            f"The data set {name!r} could not be read: {str(error).strip() or type(error).__name__}\n"
            "Check its name, subset and split, and for a gated one, log in with `hf auth login`."
        ) from None
