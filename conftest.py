"""No test or notebook may read or change the shelf of the person who runs it."""

import gc
import os
from tempfile import TemporaryDirectory


def pytest_configure(config):
    gc.set_threshold(50_000)  # as on the command line
    folder = TemporaryDirectory()
    os.environ["TOKENIZER_EXPLORER_DATA"] = folder.name
    config.add_cleanup(folder.cleanup)
