"""Foothill's install tree: the commands, the headers and the library of `ge` and `acl`."""

from pathlib import Path

PREFIX = Path(__file__).parent
