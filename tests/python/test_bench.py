"""The benchmark's models are what they claim to be, and its check can fail."""

import numpy as np
import onnx
import pytest

import ge
import harness
import report
import run_acl
from runners import ENGINES, REFERENCE, SUBJECT
from workloads import WORKLOADS

# Millions of parameters and billions of multiply-adds, from torchvision's and Ultralytics' tables.
PUBLISHED_SIZES = {
    "resnet-18-batch-1": (11.69, 1.81),
    "resnet-50-batch-1": (25.56, 4.09),
    "mobilenet-v3-batch-1": (5.48, 0.217),
    "yolo-batch-1": (3.16, 4.35),
    "vit-b-16": (86.57, 17.56),
}
# MiniLM is a download, and batch 8 is the same code as batch 1.
GENERATED = [name for name in WORKLOADS if "minilm" not in name and not name.endswith("batch-8")]


@pytest.mark.parametrize("name", GENERATED)
def test_workload_builds(name, tmp_path):
    model = WORKLOADS[name].build(tmp_path)
    onnx.checker.check_model(model.path)
    model.path.unlink()  # Some are hundreds of megabytes, and pytest keeps its directories.
    if name in PUBLISHED_SIZES:
        [case] = model.cases
        sizes = (case.weight_bytes / 4e6, case.flops / 2e9)
        assert sizes == pytest.approx(PUBLISHED_SIZES[name], rel=0.02)


def measure_add(directory, load):
    workload = WORKLOADS["add-1024"]
    loaders = {SUBJECT: load, REFERENCE: ENGINES[REFERENCE].start(1)}
    [result] = harness.measure(workload, workload.build(directory), loaders, seconds=0)
    return result


def test_right_output_is_timed(tmp_path):
    result = measure_add(tmp_path, ENGINES[SUBJECT].start(1))
    assert not result.failures
    assert set(result.seconds) == set(result.load_seconds) == {SUBJECT, REFERENCE}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda total: [np.append(total[:-1], total[-1] + np.float32(0.001))], "is off by"),
        (lambda total: [np.append(total[:-1], np.float32("nan"))], "is off by nan"),
        (lambda total: [total[None]], "float32(1, 1024)"),
        (lambda total: [total.astype(np.float64)], "float64"),
        (lambda total: [], "0 outputs"),
        (lambda total: [total[2000]], "IndexError"),
    ],
)
def test_wrong_output_is_reported_and_not_timed(spoil, message, tmp_path):
    result = measure_add(tmp_path, lambda path: lambda feeds: spoil(feeds["x"] + feeds["y"]))
    assert set(result.seconds) == {REFERENCE}
    assert message in result.failures[SUBJECT]
    text = report.format_section(report.Section(1, 1e9, 0.0, [result]), [SUBJECT, REFERENCE])
    assert "FAILED: add-1024, foothill" in text
    assert "0 of 1" in text


def test_output_that_goes_wrong_after_the_first_run_is_reported(tmp_path):
    total = np.zeros(1024, np.float32)

    def accumulate(feeds):
        return [np.add(total, feeds["x"] + feeds["y"], out=total)]

    result = measure_add(tmp_path, lambda path: accumulate)
    assert SUBJECT not in result.seconds
    assert "after timing" in result.failures[SUBJECT]


def test_the_acl_benchmark_runs_each_call(tmp_path):
    source = WORKLOADS["add-1024"].build(tmp_path)
    ge.load(source.path).save(tmp_path / "add.om")
    calls = run_acl.calls_for(tmp_path / "add.om", source.cases[0].feeds)
    assert calls["`aclmdlExecute`"]() == 0
    assert np.array_equal(calls["`ge.load`"]()[0], sum(source.cases[0].feeds.values()))
