"""What users may give as a corpus."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

# A path or a pattern, or anything to iterate over: documents, rows, paths, a DataFrame, a data set or a cursor.
CorpusSource = str | os.PathLike[str] | Iterable[Any]
Columns = str | Sequence[str] | None
