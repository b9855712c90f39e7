"""Static AIPP, against NumPy and OpenCV's colour conversions."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from acl_support import load
from command_support import call, save
from import_support import assert_close

import acl
import ge

CONVERT = ["atc", "--model=m.onnx", "--output=m", "--insert_op_conf=aipp.cfg"]
TO_RGB = np.array([[298, 0, 409], [298, -100, -208], [298, 516, 0]])
TO_YUV = np.array([[66, 129, 25], [-38, -74, 112], [112, -94, -18]])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pixels(*shape):
    return np.random.default_rng(shape).integers(0, 256, shape, np.uint8)


def matrix(rows):
    entries = (f"matrix_r{i}c{j}: {value}" for (i, j), value in np.ndenumerate(rows))
    return "csc_switch: true " + " ".join(entries)


def prepare(shape, settings):
    save(f"(float[{shape}] x) => (float[{shape}] y) {{ y = Identity(x) }}")
    Path("aipp.cfg").write_text(f"aipp_op {{\n  aipp_mode: static\n  {settings}\n}}\n")


def preprocessed(shape, settings, image, *flags):
    prepare(shape, settings)
    call(*CONVERT, *flags)
    return ge.load("m.om").run([image])[0]


@pytest.mark.parametrize(
    ("settings", "code", "shape"),
    [
        ("input_format: YUV420SP_U8", cv2.COLOR_YUV2RGB_NV12, (9, 8)),
        ("input_format: YUV420SP_U8 rbuv_swap_switch: true", cv2.COLOR_YUV2RGB_NV21, (9, 8)),
        ("input_format: YUYV_U8", cv2.COLOR_YUV2RGB_YUYV, (6, 8, 2)),
    ],
)
def test_yuv_becomes_rgb_as_in_opencv(settings, code, shape):
    image = pixels(*shape).clip(16, 235)
    result = preprocessed("1,6,8,3", f"{settings} {matrix(TO_RGB)}", image[None])
    # OpenCV rounds to the nearest, with finer coefficients.
    assert np.abs(result[0] - cv2.cvtColor(image, code)).max() <= 1


def test_every_step_in_order():
    settings = f"""input_format: YUV420SP_U8 src_image_size_w: 12 src_image_size_h: 10
        crop: true load_start_pos_w: 3 load_start_pos_h: 2 crop_size_w: 6 crop_size_h: 4
        {matrix(TO_RGB)} input_bias_0: 0 input_bias_1: 128 input_bias_2: 128
        mean_chn_0: 104 mean_chn_1: 117 min_chn_1: 0.5 var_reci_chn_2: 0.25
        padding: true left_padding_size: 1 bottom_padding_size: 2 padding_value: 7"""
    image = pixels(2, 15, 12)
    colours = image[:, 10:].reshape(2, 5, 6, 2).repeat(2, 1).repeat(2, 2)
    yuv = np.concatenate([image[:, :10, :, None], colours], 3)[:, 2:6, 3:9].astype(int)
    rgb = ((yuv - [0, 128, 128]) @ TO_RGB.T >> 8).clip(0, 255)
    expected = ((rgb - [104, 117.5, 0]) * [1, 1, 0.25]).transpose(0, 3, 1, 2)
    expected = np.pad(expected, [(0, 0), (0, 0), (0, 2), (1, 0)], constant_values=7)
    np.testing.assert_array_equal(preprocessed("N,3,6,7", settings, image), expected)


RGB, RGBX, ROWS = pixels(1, 4, 6, 3), pixels(1, 4, 6, 4), pixels(1, 8, 6)
YUV = (RGB.astype(int) @ TO_YUV.T >> 8) + np.array([16, 128, 128])
COLOURS = ROWS[:, 4:].reshape(1, 4, 3, 2).repeat(2, 2)


@pytest.mark.parametrize(
    ("settings", "image", "expected"),
    [
        ("RGB888_U8 rbuv_swap_switch: true", RGB, RGB[..., ::-1]),
        ("RGB888_U8 crop: false load_start_pos_h: 2 padding: false top_padding_size: 1", RGB, RGB),
        (f"RGB888_U8 {matrix(TO_YUV)}", RGB, YUV),
        (f"RGB888_U8 {matrix(TO_YUV)}", RGB, YUV[..., :1]),
        ("XRGB8888_U8 ax_swap_switch: true", RGBX, RGBX[..., 1:]),
        ("XRGB8888_U8", RGBX, RGBX[..., :3]),
        ("YUV400_U8 mean_chn_0: 8", RGB[..., :1].copy(), RGB[..., :1] - 8.0),
        ("YUV422SP_U8", ROWS, np.concatenate([ROWS[:, :4, :, None], COLOURS], 3)),
    ],
    ids=lambda item: item[:11] if isinstance(item, str) else "",
)
def test_formats(settings, image, expected):
    shape = ",".join(map(str, expected.shape))
    assert_close(preprocessed(shape, f"input_format: {settings}", image), expected, 0)


def test_gears_of_image_sizes():
    flags = ["--input_shape=x:1,3,-1,-1", "--dynamic_image_size=4,6;8,8"]
    result = preprocessed("1,3,H,W", "input_format: RGB888_U8", RGB, *flags)
    assert_close(result, RGB.transpose(0, 3, 1, 2), 0)


def test_acl_asks_for_the_bytes_of_the_image():
    prepare(
        "1,3,6,8", "input_format: YUV420SP_U8 src_image_size_w: 16 src_image_size_h: 10 crop: 1"
    )
    text = "(float[1,3,6,8] x) => (float[1,3,6,8] y) { y = Neg(x) }"
    model, desc = load(text, "--insert_op_conf=aipp.cfg")
    assert acl.mdl.get_input_size_by_index(desc, 0) == 16 * 10 * 3 // 2
    acl.mdl.destroy_desc(desc)
    acl.mdl.unload(model)


def test_a_file_from_windows_gives_the_same_result():
    prepare("1,4,6,3", "")
    text = "\ufeff# note\r\naipp_op{aipp_mode : static\r\n\tinput_format :RGB888_U8 # RGB\r\n}"
    Path("aipp.cfg").write_bytes(text.encode())
    call(*CONVERT)
    assert_close(ge.load("m.om").run([RGB])[0], RGB, 0)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("input_format: RAW10", 'line 3: the input_format "RAW10"'),
        ("input_format: RGB888_U8 resize: true", "line 3: AIPP's resize"),
        ("input_format: RGB888_U8\nmean_chn0: 1", "line 4: the field mean_chn0"),
        ("input_format: RGB888_U8 src_image_size_w: 9", "width is 9"),
        ("input_format: RGB888_U8 src_image_size_w: 6 crop: true load_start_pos_w: 1", "crop ends"),
        ("input_format: RGB888_U8 related_input_rank: 1", "related_input_rank is 1"),
        ("input_format: YUV420SP_U8", "height is 5"),
        ("} aipp_op { aipp_mode: dynamic", "input_format is missing"),
        ("input_format: RGB888_U8 } aipp_op { aipp_mode: dynamic", "line 3: dynamic AIPP"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(settings, message):
    prepare("1,3,5,6", settings)
    error = call(*CONVERT, status=1).stderr
    assert "aipp.cfg" in error
    assert message in error
