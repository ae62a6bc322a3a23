"""A page in the test's own process."""

import io
from contextlib import contextmanager, redirect_stdout

import pytest

import explorer
from explorer.page import launch
from explorer.session.form import Form


@contextmanager
def launched(tokenizer, folder, environment=(), port=0, **options):
    """Yields a server that needs no older release, with what it printed."""
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(io.StringIO()) as printed:
        patch.setattr(launch.Opening, "prepare", lambda _: None)
        patch.setattr(launch, "PLAIN_FORM", Form("the river", engines=("5-fast",)))
        for name, value in {"TOKENIZER_EXPLORER_DATA": str(folder), **dict(environment)}.items():
            patch.setenv(name, value)
        page = explorer.launch(tokenizer, port=port, block=False, **options)
    try:
        yield page, printed.getvalue()
    finally:
        page.close()
