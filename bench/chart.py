"""Draws the ratios of a `run.py --json` file."""

import argparse
import json
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from harness import Result
from report import ratios_of


def draw(document: Path, picture: Path) -> None:
    sections = json.loads(document.read_text())["sections"]
    names = [result["name"] for result in sections[0]["results"]]
    figure = Figure(figsize=(7.5, 1 + 0.24 * len(names)), layout="constrained")
    axes = figure.subplots()
    height = 0.8 / len(sections)
    for number, section in enumerate(sections):
        pairs = [ratios_of(Result(**result)) for result in section["results"]]
        axes.barh(
            [row + (number + 0.5) * height - 0.4 for row in range(len(pairs))],
            [pair[1] - 1 if pair else 0 for pair in pairs],
            height,
            left=1,
            label=f"{section['threads']} thread{'s' if section['threads'] > 1 else ''}",
        )
    axes.set_xscale("log")
    ticks = [0.75, 1, 1.5, 2, 3, 5, 10, 20]
    axes.set_xticks(ticks, [f"{tick:g}x" for tick in ticks])
    axes.minorticks_off()
    axes.set_xlabel("The fastest peer's time over Foothill's")
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.grid(axis="x", alpha=0.3)
    axes.legend(loc="lower right")
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(picture)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("document", type=Path, help="the JSON file")
    parser.add_argument("picture", type=Path, help="the .svg or .png file to write")
    arguments = parser.parse_args()
    draw(arguments.document, arguments.picture)
