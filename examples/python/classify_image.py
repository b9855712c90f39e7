"""Says what is in a photograph, with ResNet-50.

    pip install ".[models]"
    python examples/python/classify_image.py [photograph.jpg]

The first run downloads the model from Hugging Face, exports it to ONNX and saves it as an .om file.
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
import skimage.data
from PIL import Image, ImageOps
from transformers import AutoConfig, AutoImageProcessor

import ge

NAME = "microsoft/resnet-50"
SAVED = Path.home() / ".cache" / "foothill-models" / "resnet-50.om"


def convert() -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # The exporter imports ONNX Runtime.
    from optimum.exporters.onnx import main_export  # Slow to import, and needed only once.

    print(f"Converting {NAME} to {SAVED}")
    SAVED.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        main_export(NAME, folder, task="image-classification", do_validation=False)
        ge.load(Path(folder, "model.onnx")).save(SAVED)


def main() -> None:
    parser = argparse.ArgumentParser(description="Says what is in a photograph.")
    parser.add_argument("photograph", nargs="?", type=Path, help="by default, one of a cat")
    path = parser.parse_args().photograph
    try:
        photograph = Image.open(path) if path else Image.fromarray(skimage.data.chelsea())
    except OSError as error:
        parser.error(str(error))
    upright = ImageOps.exif_transpose(photograph).convert("RGB")

    if not SAVED.exists():
        convert()
    model = ge.load(SAVED)

    processor = AutoImageProcessor.from_pretrained(NAME, use_fast=False)
    pixels = processor(upright, return_tensors="np")["pixel_values"]
    [logits] = model.run({"pixel_values": pixels})

    weights = np.exp(logits[0] - logits.max())
    labels = AutoConfig.from_pretrained(NAME).id2label
    for best in np.argsort(-weights)[:5]:
        print(f"{weights[best] / weights.sum():6.1%}  {labels[best]}")


if __name__ == "__main__":
    main()
