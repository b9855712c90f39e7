"""Foothill's install tree: the commands, the C++ headers and the library. The API is `ge`."""

from pathlib import Path

PREFIX = Path(__file__).parent
