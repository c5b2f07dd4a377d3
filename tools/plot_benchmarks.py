#!/usr/bin/env python3
"""Draws the manual's plots from `bench/gemm_curve --csv` and `examples/isolate_latency --csv`."""

import argparse
import csv
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Rows = list[dict[str, str]]

CURVES = {
    "packed_tflops": ("gpushim, packed", "o-"),
    "spread_tflops": ("gpushim, spread", "s-"),
    "green_tflops": ("green context", "x--"),
}
BARS = {"median_us": "median", "p99_us": "99th percentile"}


def read_rows(path: Path, columns: list[str]) -> Rows:
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    if not rows or not all(row.get(column) for row in rows for column in columns):
        raise ValueError(f"{path} needs rows with {', '.join(columns)}: write it with --csv")
    return rows


def draw_gemm(axes: Axes, path: Path) -> None:
    rows = read_rows(path, ["gpu", "sms", *CURVES])
    sms = [int(row["sms"]) for row in rows]
    for column, (label, style) in CURVES.items():
        axes.plot(sms, [float(row[column]) for row in rows], style, label=label, markersize=4)
    axes.set(title=f"cuBLAS bf16 GEMM, {rows[0]['gpu']}", xlabel="SMs", ylabel="TFLOP/s")
    axes.set_xticks(sms)
    axes.set_ylim(bottom=0)
    axes.grid(alpha=0.3)


def draw_latency(axes: Axes, path: Path) -> None:
    rows = read_rows(path, ["gpu", "scenario", *BARS])
    width = 0.4
    for index, (column, label) in enumerate(BARS.items()):
        places = [place + (index - 0.5) * width for place in range(len(rows))]
        bars = axes.bar(places, [float(row[column]) for row in rows], width, label=label)
        axes.bar_label(bars, fmt="%.0f")
    axes.set_xticks(range(len(rows)), [row["scenario"] for row in rows])
    axes.set(title=f"A short kernel beside a GPU-filling job, {rows[0]['gpu']}", ylabel="µs")
    axes.margins(y=0.1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gemm", type=Path, metavar="CSV", help="becomes gemm-curve.svg")
    parser.add_argument("--latency", type=Path, metavar="CSV", help="becomes latency.svg")
    docs = Path(__file__).resolve().parent.parent / "docs"
    parser.add_argument("--output", type=Path, default=docs, metavar="FOLDER", help="default: docs")
    arguments = parser.parse_args()
    if not arguments.gemm and not arguments.latency:
        parser.error("there is nothing to draw: give --gemm, --latency or both")

    # The same figures then give the same bytes, with text that can be searched.
    matplotlib.rcParams.update({"svg.hashsalt": "gpushim", "svg.fonttype": "none"})
    for source, draw, name in (
        (arguments.gemm, draw_gemm, "gemm-curve.svg"),
        (arguments.latency, draw_latency, "latency.svg"),
    ):
        if not source:
            continue
        figure = Figure(figsize=(7, 4), layout="constrained")
        axes = figure.subplots()
        try:
            draw(axes, source)
            axes.legend()
            figure.savefig(arguments.output / name, metadata={"Date": None})
        except (OSError, ValueError) as error:
            parser.error(str(error))
        print(arguments.output / name)


if __name__ == "__main__":
    main()
