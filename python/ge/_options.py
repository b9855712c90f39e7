"""GE's option maps."""

import warnings
from collections.abc import Mapping

from ge import _native

Options = Mapping[str, object]


def as_text(options: Options | None) -> dict[str, str]:
    return {
        key: str(int(value) if isinstance(value, bool) else value)
        for key, value in (options or {}).items()
    }


def pass_on_warnings() -> None:
    """Shows what the engine had to say about the options, at the line that gave them."""
    for text in _native.take_warnings().splitlines():
        warnings.warn(text, stacklevel=3)
