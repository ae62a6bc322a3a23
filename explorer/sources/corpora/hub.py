"""A Hub data set by its name or address, streamed by `datasets`."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from explorer.core import hosting
from explorer.core.errors import Cancelled, ExplorerError
from explorer.core.wording import argument
from explorer.sources.hub_address import checked_part, hub_address, is_hub_address, path_on_hub

_ROWS_AT_ONCE = 50
_VIEWER = re.compile(r"(?P<name>.+?)/viewer(/(?P<subset>[^/]+))?(/(?P<split>[^/]+))?")


class Dataset(NamedTuple):
    name: str
    subset: str | None
    split: str
    options: dict[str, str]  # for `load_dataset`: the revision, and a folder or a file


def dataset_at(typed: str, subset: str | None = None, split: str = "train") -> Dataset:
    """Returns the data set that a name or an address on the Hub stands for.

    >>> dataset_at("https://huggingface.co/datasets/me/news/tree/v2/en")
    Dataset(name='me/news', subset=None, split='train', options={'revision': 'v2', 'data_dir': 'en'})
    """
    name = typed.strip().rstrip("/")
    if not is_hub_address(name):
        return Dataset(name, subset or None, split, {})
    name = path_on_hub(name).removeprefix("datasets/")
    if viewer := _VIEWER.fullmatch(name):
        name, subset = viewer["name"], subset or viewer["subset"]
        split = viewer["split"] if split == "train" and viewer["split"] else split
    address = hub_address(name)
    inside = "/".join(filter(None, [address.subfolder, address.file]))
    options = {"revision": address.revision, "data_files" if address.file else "data_dir": inside}
    given = {key: value for key, value in options.items() if value}
    for part in given.values():
        checked_part(part)
    return Dataset(address.repo, subset or None, split, given)


def rows(name: str, *, subset: str | None = None, split: str = "train") -> Iterator[dict[str, Any]]:
    """Yields the rows of a Hub data set as they are downloaded."""
    dataset = dataset_at(name, subset, split)
    # `datasets` also takes a folder, and words such as "csv" that mean the working folder.
    if hosting.is_hosted() and (not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", dataset.name) or Path(dataset.name).exists()):
        raise ExplorerError(f"{dataset.name!r} is not the name of a Hub data set. Write it as owner/name.")
    from explorer.sources.hub_connection import HubConnection  # huggingface_hub is slow to import

    try:
        with HubConnection() as connection:
            stream = connection.call(_open_dataset, dataset)
            while batch := connection.call(list, islice(stream, _ROWS_AT_ONCE)):
                yield from batch
    except (Cancelled, ExplorerError):
        raise
    except Exception as error:  # the library raises many kinds
        raise ExplorerError(
            f"The data set {dataset.name!r} could not be read. {_explain_failure(error, dataset)}"
        ) from None


def _open_dataset(dataset: Dataset) -> Iterator[dict[str, Any]]:
    import datasets  # slow to import
    from huggingface_hub import HfApi

    if not os.path.exists(dataset.name):  # noqa: PTH110 (this never raises)
        # `datasets` would hide the Hub's reason for a refusal.
        api = HfApi(token=hosting.hub_token())
        if api.dataset_info(dataset.name, revision=dataset.options.get("revision")).gated:
            api.auth_check(dataset.name, repo_type="dataset")
    options: dict[str, Any] = {"split": dataset.split, "streaming": True, "token": hosting.hub_token()}
    stream = datasets.load_dataset(dataset.name, dataset.subset, **options, **dataset.options)
    return iter(stream.decode(False) if stream.features else stream)  # pictures and sound stay undecoded


def _explain_failure(error: Exception, dataset: Dataset) -> str:
    from explorer.sources.hub_failures import answer_behind, outage, refusal

    if answer := answer_behind(error):
        return outage(answer) or refusal(answer, dataset.name, dataset.options.get("revision"))
    said = " ".join(str(error).split("Example of usage")[0].split()).rstrip(".") or type(error).__name__
    if "scripts are no longer supported" in said:
        return (
            "It is made by a script, which is never run. Look for its Parquet copy, the revision refs/convert/parquet."
        )
    # Here the library's own words list the subsets or the splits that there are.
    return f"{said[:600]}. Check {argument('subset')} and {argument('split')}."
