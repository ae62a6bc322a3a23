"""The peak of the resident sizes of a new process and its workers, added up."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil

from explorer.core.wording import MB


def peak_memory(function: str, *arguments: object) -> float:
    """In MB, of a call of that function of `explorer`."""
    script = f"import sys, explorer; explorer.{function}(*sys.argv[1:])"
    process = psutil.Popen([sys.executable, "-c", script, *map(str, arguments)], stderr=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            processes = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in processes))
        time.sleep(0.05)
    assert process.returncode == 0, f"{function} failed"
    return peak / MB
