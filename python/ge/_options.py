"""GE's option maps."""

import warnings
from collections.abc import Mapping

from ge import _native

Options = Mapping[str, object]


def checked(options: Options | None) -> dict[str, str]:
    """The options as text. Fails on a bad value, and warns the caller's caller of unknown keys."""
    texts = {
        key: str(int(value) if isinstance(value, bool) else value)
        for key, value in (options or {}).items()
    }
    for key in _native.unknown_options(texts):
        warnings.warn(f"the option {key!r} is unknown, and has no effect", stacklevel=3)
    return texts
