"""The scripts that pip puts on PATH. Each becomes the C++ program of the same name."""

import os
import signal
import sys
from typing import NoReturn

from foothill import PREFIX


def _become(name: str) -> NoReturn:
    # Python ignores SIGPIPE, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    program = str(PREFIX / "bin" / name)
    os.execv(program, [program, *sys.argv[1:]])


def atc() -> NoReturn:
    _become("atc")


def foothill() -> NoReturn:
    _become("foothill")
