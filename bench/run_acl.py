"""Times ACL beside ge.load on the same model file, and prints the results as Markdown."""

import argparse
import tempfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

import acl
import ge
from harness import aligned_copy
from timing import Call, median_seconds
from workloads import WORKLOADS
from workloads.workload import Array

_ND = 2
_HOST_TO_DEVICE, _DEVICE_TO_HOST = 1, 2


def _check(status: int) -> None:
    if status != 0:
        raise RuntimeError(acl.get_recent_err_msg())


class _Buffers:
    """Memory from ACL for each array, and the dataset that lists it."""

    def __init__(self, arrays: Iterable[Array]) -> None:
        self.dataset = acl.mdl.create_dataset()
        self.pairs: list[tuple[int, Array]] = []
        for index, array in enumerate(arrays):
            address, status = acl.rt.malloc(array.nbytes, 0)
            _check(status)
            buffer = acl.create_data_buffer(address, array.nbytes)
            _check(acl.mdl.add_dataset_buffer(self.dataset, buffer)[1])
            desc = acl.create_tensor_desc(0, array.shape, _ND)
            _check(acl.mdl.set_dataset_tensor_desc(self.dataset, desc, index)[1])
            self.pairs.append((address, array))

    def upload(self) -> None:
        for address, array in self.pairs:
            host = acl.util.numpy_to_ptr(array)
            _check(acl.rt.memcpy(address, array.nbytes, host, array.nbytes, _HOST_TO_DEVICE))

    def download(self) -> None:
        for address, array in self.pairs:
            host = acl.util.numpy_to_ptr(array)
            _check(acl.rt.memcpy(host, array.nbytes, address, array.nbytes, _DEVICE_TO_HOST))


def calls_for(path: Path, feeds: dict[str, Array]) -> dict[str, Call]:
    """The ways to run an .om file, once they are seen to agree."""
    model = ge.load(path)
    arrays = [aligned_copy(feeds[spec.name]) for spec in model.inputs if spec.name in feeds]
    expected = model.run(arrays)
    model_id, status = acl.mdl.load_from_file(path)
    _check(status)
    results = [np.zeros_like(array) for array in expected]
    inputs, outputs = _Buffers(arrays), _Buffers(results)
    # This is the C function, with nothing around it but the call from Python.
    execute = partial(acl.mdl.execute, model_id, inputs.dataset, outputs.dataset)

    def with_copies() -> None:
        inputs.upload()
        _check(execute())
        outputs.download()

    with_copies()
    if not all(map(np.array_equal, results, expected)):
        raise RuntimeError("ACL and ge.load disagree")
    return {
        "`ge.load`": partial(model.run, arrays),
        "`aclmdlExecute`": execute,
        "pyACL, copying in and out": with_copies,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=["resnet-50-batch-1", "minilm"])
    parser.add_argument("--seconds", type=float, default=4.0, help="for each model (default: 4)")
    arguments = parser.parse_args()

    print("\n| Model | Call | Median, ms | Of `ge.load` |\n|---|---|--:|--:|")
    for name in arguments.workloads:
        with tempfile.TemporaryDirectory() as folder:
            source = WORKLOADS[name].build(Path(folder))
            path = Path(folder, "model.om")
            ge.load(source.path).save(path)
            for case in source.cases:
                times = median_seconds(calls_for(path, case.feeds), arguments.seconds)
                title = ", ".join(filter(None, (name, case.label)))
                for call, seconds in times.items():
                    ratio = seconds / times["`ge.load`"]
                    print(f"| {title} | {call} | {seconds * 1e3:.4g} | {ratio:.3f}x |", flush=True)


if __name__ == "__main__":
    main()
