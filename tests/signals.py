"""For tests that send a signal to a program."""

import signal


def restore_signals():
    """A `preexec_fn`. A background job ignores Ctrl-C and nohup ignores a hang-up, and their children would too."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
