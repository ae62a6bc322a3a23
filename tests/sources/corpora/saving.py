import io

import explorer
from explorer.sources.corpora import Corpus


def saved(method, **options):
    """What a method such as `frame.to_excel` writes."""
    file = io.BytesIO()
    method(file, **options)
    return file.getvalue()


def read_with_notes(path, content=None, **options):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    reader = Corpus(explorer.corpus(path, **options))
    return list(reader), " ".join(reader.notes)
