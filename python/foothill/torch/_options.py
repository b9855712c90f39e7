"""What `torch.compile(..., options={...})` may set, and the message for a fallback."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, fields

from ge._errors import error


class FallbackWarning(UserWarning):
    """An operator runs in PyTorch, between the parts of the graph that are compiled."""


_reported: set[str] = set()


@dataclass(frozen=True)
class Options:
    """The keys of `torch.compile`'s `options`.

    freeze: whether inference compiles weights as constants. None does so for those in which any
        change is noticed, and True also for those in memory that PyTorch does not own alone.
    fallback: whether an operator that cannot be compiled runs in PyTorch, or is an error.
    precision: as in `ge.load`.
    """

    freeze: bool | None = None
    fallback: bool = True
    precision: str | None = None

    @classmethod
    def parse(cls, given: Mapping[str, object]) -> "Options":
        names = [field.name for field in fields(cls)]
        for name in given:
            if name not in names:
                raise error(f"there is no option {name!r}", f"use only these: {', '.join(names)}")
        freeze, fallback = given.get("freeze"), given.get("fallback", True)
        if not isinstance(freeze, bool | None):
            raise error(f"the option freeze is {freeze!r}", "give True, False or None")
        if not isinstance(fallback, bool):
            raise error(f"the option fallback is {fallback!r}", "give True or False")
        precision = given.get("precision")
        if precision not in (None, "bf16"):
            raise error(f"the option precision is {precision!r}", 'give "bf16", or None')
        return cls(freeze, fallback, "bf16" if precision else None)

    def report_fallback(self, operator: str, reason: str) -> None:
        """Warns once for each operator in a process."""
        if not self.fallback:
            raise error(
                f"{operator} cannot be compiled: {reason}",
                "avoid the operator, or leave the option fallback on to run it in PyTorch",
            )
        if operator not in _reported:
            _reported.add(operator)
            warnings.warn(f"{operator} runs in PyTorch: {reason}", FallbackWarning, stacklevel=2)
