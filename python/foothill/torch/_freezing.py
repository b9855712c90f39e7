"""Compiles weights as constants, and notices when they change.

Version counters miss writes through `.data`, so the storage itself is watched. It is marked
copy-on-write, and PyTorch clears that mark whenever anything asks for a pointer to write through.
As the storage has no other owner, nothing is ever copied.
"""

import warnings
import weakref
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import torch

from foothill.torch._program import Program

_is_marked = torch._C._is_cow_tensor
_address_of = torch.Tensor.const_data_ptr
_ORDINARY = (torch.Tensor, torch.nn.Parameter)
_NOT_FROZEN = (
    "Foothill will run more slowly, as most weights are in shared or file-mapped memory, where a "
    'change could go unnoticed. To freeze them, clone them or pass options={"freeze": True}.'
)


class _Marks:
    """Graphs share weights, so one may mark a storage again before another has seen it cleared."""

    def __init__(self) -> None:
        self.made = 0
        self.serials: weakref.WeakKeyDictionary[torch.UntypedStorage, int] = (
            weakref.WeakKeyDictionary()
        )

    def mark(self, tensor: torch.Tensor) -> bool:
        """False for memory that can change behind PyTorch's back."""
        storage = tensor.untyped_storage()
        # Sharing memory with NumPy, or mapping it from a file, makes a storage fixed in size.
        if not storage.resizable() or storage.is_shared():
            return False
        if not _is_marked(tensor):
            self.made += 1
            self.serials[storage] = self.made
            try:
                torch._lazy_clone(tensor.detach())
            except RuntimeError:  # It has an allocator of its own.
                return False
        return True

    def made_since(self, count: int, tensors: Sequence[torch.Tensor]) -> bool:
        return any(self.serials.get(tensor.untyped_storage(), 0) > count for tensor in tensors)


_marks = _Marks()


@dataclass
class _Watch:
    """One set of weights, for as long as none of them changes."""

    marked: list[int]  # Positions among the arguments.
    versions: dict[int, int]  # By position, for weights that are frozen but cannot be marked.
    marks_made: int
    lifetimes: list[Any]
    program: Program | None = None
    seconds_unfrozen: float = 0.0

    def holds(self, arguments: Sequence[Any]) -> bool:
        tensors = [arguments[position] for position in self.marked]
        if not all(map(_is_marked, tensors)):
            return False
        made = _marks.made
        if made != self.marks_made and _marks.made_since(self.marks_made, tensors):
            return False
        self.marks_made = made
        return all(arguments[at]._version == version for at, version in self.versions.items())


class Freezer:
    """Runs a graph with the right weights, frozen if that is worth a compilation.

    The first call freezes. After a change, or for another module, the weights are passed as
    arguments until those calls have taken as long as freezing did. So weights that keep changing
    cost one more compilation in all, and weights that settle are soon constants again.
    """

    def __init__(
        self,
        compile_program: Callable[[Mapping[int, torch.Tensor], int], Program],
        weights: Collection[int],
        freeze: bool | None,
    ) -> None:
        self._compile = compile_program
        self._weights = [] if freeze is False else sorted(weights)
        self._trusts_versions = freeze is True
        self._watches: dict[tuple[int, ...], _Watch] = {}
        self._unfrozen: dict[int, Program] = {}  # By the number of threads.
        self._seconds_to_freeze = 0.0

    def run(self, arguments: list[Any]) -> Any:
        threads = torch.get_num_threads()
        watch = self._watch(arguments, threads) if self._weights else None
        if watch is None:
            return _call(self._without_constants(threads), arguments)
        if watch.program is None and watch.seconds_unfrozen >= self._seconds_to_freeze:
            start = perf_counter()
            frozen = {
                position: arguments[position] for position in (*watch.marked, *watch.versions)
            }
            watch.program = self._compile(frozen, threads)
            self._seconds_to_freeze = perf_counter() - start
        if watch.program is not None:
            return _call(watch.program, arguments)
        program = self._without_constants(threads)
        start = perf_counter()
        results = _call(program, arguments)
        watch.seconds_unfrozen += perf_counter() - start
        return results

    def _without_constants(self, threads: int) -> Program:
        if threads not in self._unfrozen:
            self._unfrozen[threads] = self._compile({}, threads)
        return self._unfrozen[threads]

    def _watch(self, arguments: list[Any], threads: int) -> _Watch | None:
        if not self._watches:
            self._weights = [at for at in self._weights if _can_freeze(arguments[at])]
        key = (threads, *[_address_of(arguments[position]) for position in self._weights])
        watch = self._watches.get(key)
        if watch is None or not watch.holds(arguments):
            watch = self._watches[key] = self._start_watch(arguments, key)
        return watch if watch.marked or watch.versions else None

    def _start_watch(self, arguments: list[Any], key: tuple[int, ...]) -> _Watch:
        marked, versions = [], {}
        for position in self._weights:
            tensor = arguments[position]
            if _marks.mark(tensor):
                marked.append(position)
            elif self._trusts_versions and not tensor.is_inference():
                versions[position] = tensor._version
        if not self._watches and 2 * (len(marked) + len(versions)) < len(self._weights):
            warnings.warn(_NOT_FROZEN, stacklevel=2)
        # The constants go when the weights do, and before their addresses can be used again.
        watches = self._watches
        lifetimes = [
            weakref.ref(arguments[position].untyped_storage(), lambda _: watches.pop(key, None))
            for position in self._weights
        ]
        return _Watch(marked, versions, _marks.made, lifetimes)


def _can_freeze(argument: object) -> bool:
    tensor: Any = argument
    return (
        type(tensor) in _ORDINARY
        and tensor.is_cpu
        and tensor.layout == torch.strided
        and (tensor.numel() > 0)
    )


def _call(program: Program, arguments: list[Any]) -> Any:
    given = tuple(arguments)
    arguments.clear()
    return program(*given)
