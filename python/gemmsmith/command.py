"""The `gemmsmith` command, which is the compiled program inside this package."""

import os
import signal
import sys

from .installation import NATIVE, missing_libraries


def main() -> None:
    if message := missing_libraries("gemmsmith", "gemmsmith-worker"):
        sys.exit(message)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, which the program would inherit
    os.execv(NATIVE / "gemmsmith", ["gemmsmith", *sys.argv[1:]])
