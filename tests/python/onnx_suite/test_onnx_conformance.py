"""The backend tests that come with the onnx package, compared as its own runner compares them."""

import re
import warnings
from pathlib import Path

import expected_failures
import numpy as np
import onnx
import pytest
from onnx.backend.test.loader import DATA_DIR, load_model_tests
from onnx.backend.test.runner import Runner
from onnx_support import onnxruntime_session

import ge
from ge.onnx import backend

# The other kinds are whole networks. Releases of onnx differ in which of these they ship.
MODEL_KINDS = ["simple", "pytorch-converted", "pytorch-operator"]


def interface_types(model):
    """0 stands for anything but a tensor."""
    return {info.type.tensor_type.elem_type for info in [*model.graph.input, *model.graph.output]}


def collect():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Building the cases overflows and divides by zero.
        cases = list(load_model_tests(kind="node"))
    for kind in MODEL_KINDS:
        if Path(DATA_DIR, kind).is_dir():
            cases += load_model_tests(kind=kind)
    for case in sorted(cases, key=lambda case: case.name):
        model = case.model or onnx.load(Path(case.model_dir, "model.onnx"))
        if not interface_types(model) & {0, onnx.TensorProto.STRING}:
            yield pytest.param(case, model, id=case.name)


def data_sets(case):
    def read(folder, role):
        count = len(list(folder.glob(f"{role}_*.pb")))
        return [onnx.load_tensor(folder / f"{role}_{i}.pb") for i in range(count)]

    def arrays(values):
        to_array = onnx.numpy_helper.to_array
        return [to_array(v) if isinstance(v, onnx.TensorProto) else np.asarray(v) for v in values]

    sets = case.data_sets or [
        (read(folder, "input"), read(folder, "output"))
        for folder in Path(case.model_dir).glob("test_data_set*")
    ]
    assert sets
    return [(arrays(inputs), arrays(outputs)) for inputs, outputs in sets]


def operators(graph):
    for node in graph.node:
        yield node.op_type
        for attribute in node.attribute:
            yield from operators(attribute.g)


def known_gaps(model):
    """From each word that the error may give as its cause, to the reason."""
    used = set(operators(model.graph))
    return {
        name: reason
        for reason, names in expected_failures.OPERATORS.items()
        for name in used.intersection(names.split())
    }


def compare(case, outputs, expected):
    if re.fullmatch(expected_failures.RANDOM, case.name):
        assert [(a.dtype, a.shape) for a in outputs] == [(a.dtype, a.shape) for a in expected]
        pytest.xfail("the expected outputs are another generator's random numbers")
    try:
        Runner.assert_similar_outputs(expected, outputs, case.rtol, case.atol)
    except AssertionError:
        for reason, pattern in expected_failures.ROUNDING.items():
            if re.fullmatch(pattern, case.name):
                epsilon = np.finfo(expected[0].dtype).eps
                Runner.assert_similar_outputs(expected, outputs, case.rtol, epsilon)
                pytest.xfail(reason)
        if re.fullmatch(expected_failures.NOISY, case.name):
            Runner.assert_similar_outputs(expected, outputs, 0, np.spacing(abs(expected[0]).max()))
            pytest.xfail("the expected outputs hold rounding errors in place of zeros")
        raise


@pytest.mark.parametrize(("case", "model"), list(collect()))
def test_case(case, model):
    if gaps := known_gaps(model):
        with pytest.raises(ge.Error, match=rf"\b({'|'.join(map(re.escape, gaps))})\b"):
            backend.run_model(model, data_sets(case)[0][0])
        pytest.xfail("not implemented: " + ", ".join(sorted(set(gaps.values()))))
    prepared = backend.prepare(model)
    for inputs, expected in data_sets(case):
        if reason := expected_failures.DISPUTED.get(case.name):
            feeds = {info.name: x for info, x in zip(model.graph.input, inputs, strict=True)}
            peer = onnxruntime_session(model.SerializeToString()).run(None, feeds)
            compare(case, prepared.run(inputs), peer)
            pytest.xfail(reason)
        if re.fullmatch(expected_failures.WRAPPING, case.name):
            wrapped = inputs[0].astype(np.int32).astype(expected[0].dtype)
            if (wrapped != expected[0]).any():
                compare(case, prepared.run(inputs), [wrapped])
                pytest.xfail("the expected outputs are 0 where the standard leaves them undefined")
        compare(case, prepared.run(inputs), expected)
