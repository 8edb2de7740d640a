#!/usr/bin/env python3
"""Plots a benchmark CSV's full-card cases against n, beside the vendor's time and the floor."""

import argparse
import csv
from pathlib import Path

from matplotlib.figure import Figure

OPS = ["inverse", "getrf", "solve"]
TYPES = {"d": "double", "z": "complex double"}
LINES = {"vendor_microseconds": "cuBLAS", "microseconds": "myriad", "floor_microseconds": "floor"}
COLOURS = {"cuBLAS": "tab:orange", "myriad": "tab:blue", "floor": "tab:gray"}


def fills_the_card(row: dict[str, str]) -> bool:
    return int(row["batch"]) * int(row["n"]) ** 2 >= 1 << 24 and int(row["n"]) <= 512


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path)
    parser.add_argument("image", type=Path)
    args = parser.parse_args()
    with args.csv.open(newline="") as file:
        rows = sorted(filter(fills_the_card, csv.DictReader(file)), key=lambda row: int(row["n"]))

    figure = Figure(figsize=(10, 5.5), layout="constrained")
    grid = figure.add_gridspec(len(TYPES), len(OPS))
    for i, (letter, name) in enumerate(TYPES.items()):
        for j, op in enumerate(OPS):
            axes = figure.add_subplot(grid[i, j], title=f"{op}, {name}", xlabel="n")
            cases = [row for row in rows if (row["op"], row["type"]) == (op, letter)]
            for column, label in LINES.items():
                times = [float(row[column] or "nan") / 1000 for row in cases]
                axes.loglog([int(row["n"]) for row in cases], times, ".-", label=label, color=COLOURS[label])
            axes.set_xticks([2, 8, 32, 128, 512], ["2", "8", "32", "128", "512"])
            axes.set_ylim(0.08, 400)
            axes.grid(alpha=0.3)
            if j == 0:
                axes.set_ylabel("milliseconds")
    figure.axes[0].legend()
    figure.savefig(args.image, dpi=90)


if __name__ == "__main__":
    main()
