"""Draws the softmax grid from the figures that the benchmark saved."""

import json
import math
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from .measure import Figures
from .shares import share

PEER_NAMES = {"torch": "PyTorch", "compile": "torch.compile", "jax": "JAX", "liger": "Liger"}
BACKEND_NAMES = {"opencl": "OpenCL", "cuda": "CUDA"}
OUR_COLOURS = "#0b57d0", "#00a3a3", "#6a1fb5"
PEERS_COLOURS = "#d9480f", "#e8a013", "#8a8a8a", "#a8679a", "#5c940d", "#795548"


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.chart", description=__doc__)
    parser.add_argument("figures", type=Path)
    parser.add_argument("chart", type=Path)
    options = parser.parse_args()
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "clsoftmax"})
    draw(json.loads(options.figures.read_text())).savefig(options.chart, metadata={"Date": None})


def draw(figures: Figures) -> Any:
    cells = [cell for cell in figures["cells"] if cell["suite"] == "softmax"]
    dtypes = list(dict.fromkeys(cell["dtype"] for cell in cells))
    chart = Figure(figsize=(10, 4.2), layout="constrained")
    panels = chart.subplots(1, len(dtypes), sharey=True, squeeze=False)[0]
    for panel, dtype in zip(panels, dtypes, strict=True):
        _draw_panel(panel, figures, [cell for cell in cells if cell["dtype"] == dtype])
        panel.set_title(dtype)
    panels[0].set_ylabel("% of the speed of a copy")
    panels[0].set_ylim(bottom=0)
    chart.suptitle(f"Softmax on {figures['hardware']}")
    chart.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=6)
    return chart


def _draw_panel(panel: Any, figures: Figures, cells: list[Figures]) -> None:
    def line(name: str, label: str, **style: Any) -> None:
        shares = [share(cell, name) for cell in cells]
        if any(shares):
            panel.plot([each or math.nan for each in shares], marker="o", label=label, **style)

    for name, colour in zip(figures["devices"], OUR_COLOURS, strict=False):
        label = f"clsoftmax, {BACKEND_NAMES.get(name.rstrip('0123456789'), name)}"
        line(name, label, color=colour, linewidth=2.2, markersize=5, zorder=3)
    for name, colour in zip(figures["peers"], PEERS_COLOURS, strict=False):
        line(name, PEER_NAMES.get(name, name), color=colour, linewidth=1, markersize=3)

    labels = [cell["name"] if len(cell["shape"]) == 2 else "axis 1" for cell in cells]
    panel.set_xticks(range(len(cells)), labels, rotation=45, ha="right")
    panel.set_xlabel("row length")
    panel.grid(axis="y", alpha=0.3)
    panel.spines[["top", "right"]].set_visible(False)


if __name__ == "__main__":
    main()
