#!/usr/bin/env python3
"""Times candidate launch shapes on this machine's GPU, and rewrites include/myriad/gpu/tuning.hpp with the fastest."""

import argparse
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from candidates import Scalar, Shape, Slot, candidates_for

ROOT = Path(__file__).resolve().parent.parent
TABLE = ROOT / "include/myriad/gpu/tuning.hpp"
SCALARS = {
    "s": Scalar("float", 1, 1),
    "d": Scalar("double", 2, 2),
    "c": Scalar("Complex<float>", 2, 4),
    "z": Scalar("Complex<double>", 4, 8),
}
KERNELS = {
    "alone": ("ThreadKernel", "FactorJob"),
    "sparse": ("EliminationKernel", "FactorJob"),
    "factor": ("EliminationKernel", "FactorJob"),
    "invert": ("EliminationKernel", "InverseJob"),
    "staged": ("StagedSubstitutionKernel", "GetriJob"),
    "streaming": ("OneColumnKernel", "GetrsJob"),
}
CHOLESKY_KERNELS = {
    "potrf": ("TriangleKernel", "PotrfJob"),
    "cholesky": ("StagedPotrsKernel", "PotrsJob"),
    "cholesky_panels": ("StagedPotrsKernel", "PotrsJob"),
}
FAMILIES = [*KERNELS, "strips", *CHOLESKY_KERNELS, "householder", "reflect"]


def table_pattern(scalar: Scalar, family: str) -> re.Pattern[str]:
    return re.compile(rf"(struct Tuning<{scalar.name}> .*?{family}\[\] = \{{)(.*?)(\}};)", re.DOTALL)


def read_rows(text: str, scalar: Scalar, family: str) -> dict[Slot, Shape]:
    match = table_pattern(scalar, family).search(text)
    assert match, f"no {family} table for {scalar.name}"
    rows = {}
    before = {"alone": "", "cholesky": "", "potrf": "", "cholesky_panels": "cholesky"}.get(family, "alone")
    previous = max(slot.capacity for slot in read_rows(text, scalar, before)) if before else 0
    for row in re.findall(r"\{(.*?)\}", match[2]):
        capacity, *shape = map(int, row.split(","))
        rows[Slot(scalar, family, capacity, previous + 1, Shape(*shape).panel_width)] = Shape(*shape)
        previous = capacity
    return rows


def source_line(number: int, slot: Slot, shape: Shape) -> str:
    if slot.family == "strips":
        name = slot.scalar.name
        strips = f"StripShape<{name}, {shape.panel_width}, {shape.lanes}, {shape.groups}>"
        sizes = f"{{{slot.capacity // 2}, {slot.capacity}}}"
        return f"  time_kernel<StripKernel<Sweep<{name}>, {strips}, {shape.min_blocks}>>({number}, {sizes}, true);"
    if slot.family in ("householder", "reflect"):
        applies = slot.family == "reflect"
        tile = f"HouseholderShape<{slot.capacity}, {shape.panel_width}, {shape.lanes}, {shape.groups}>"
        arguments = f"{str(applies).lower()}, {slot.scalar.name}, {tile}, {shape.min_blocks}"
        cols = min(slot.capacity // 2, 128) if applies else slot.width
        return f"  time_householder<{arguments}>({number}, {slot.capacity}, {cols});"
    tile = f"TileShape<{slot.capacity}, {shape.lanes}, {shape.groups}>"
    if shape.panel_width:
        tile = f"PanelShape<{slot.capacity}, {shape.groups}, {shape.panel_width}, {shape.slab or slot.capacity}>"
    sizes = f"{{{slot.smallest}, {slot.capacity}}}"
    kernel, job = (KERNELS | CHOLESKY_KERNELS)[slot.family]
    arguments = f"{job}<{slot.scalar.name}>, {tile}, 0, {shape.min_blocks}"
    if slot.family in CHOLESKY_KERNELS:
        return f"  time_cholesky<{kernel}<{arguments}>>({number}, {sizes});"
    fill_card = "false" if slot.family == "sparse" else "true"
    return f"  time_kernel<{kernel}<{arguments}>>({number}, {sizes}, {fill_card});"


def time_candidates(candidates: list[tuple[Slot, Shape]], directory: Path) -> dict[int, float]:
    directory.mkdir(parents=True, exist_ok=True)
    nvcc = ["nvcc", "-std=c++20", "-arch=native", f"-I{ROOT}/include", f"-I{ROOT}/benchmarks"]
    workers = os.cpu_count() or 1
    lines = [source_line(number, *candidate) for number, candidate in enumerate(candidates)]
    parts = range(2 * workers)
    sources = {f"part_{part}": "\n".join(lines[part :: len(parts)]) for part in parts}
    for name, body in sources.items():
        head = '#include "time_kernel.cuh"\nusing namespace myriad::detail;\nusing namespace gpu;\n'
        (directory / f"{name}.cu").write_text(f"{head}void {name}() {{\nusing namespace benchmark;\n{body}\n}}\n")
    calls = "".join(f"void {name}(); {name}();\n" for name in sources)
    (directory / "main.cu").write_text(f"int main() {{\n{calls}}}\n")

    def run(*arguments: str | Path) -> None:
        subprocess.run([*nvcc, *arguments], cwd=directory, check=True)

    files = [ROOT / "benchmarks/card.cu", *(directory / f"{name}.cu" for name in [*sources, "main"])]
    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(lambda file: run("-c", file), files))
    run(*(f"{file.stem}.o" for file in files), "-lcublas", "-o", "tune")
    output = subprocess.run([directory / "tune"], check=True, stdout=subprocess.PIPE, text=True).stdout
    return {int(number): sum(map(float, times)) for number, *times in map(str.split, output.splitlines())}


def write_rows(text: str, scalar: Scalar, family: str, rows: dict[Slot, Shape]) -> str:
    cells = [f"{{{slot.capacity}, {shape}}}," for slot, shape in rows.items()]
    body = "".join("\n      " + " ".join(cells[first : first + 4]) for first in range(0, len(cells), 4))
    return table_pattern(scalar, family).sub(lambda match: f"{match[1]}{body}\n  {match[3]}", text, count=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--types", nargs="+", choices=SCALARS, default=list(SCALARS))
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=FAMILIES)
    parser.add_argument("--shapes", type=int, default=4, help="how many shapes to try for each row")
    parser.add_argument("--min-n", type=int, default=1, help="leave the rows for smaller matrices as they are")
    args = parser.parse_args()

    text = TABLE.read_text()
    tables = {(SCALARS[t], f): read_rows(text, SCALARS[t], f) for t in args.types for f in args.families}
    candidates = []
    for rows in tables.values():
        for slot, current in rows.items():
            if slot.capacity < args.min_n:
                continue
            candidates += [(slot, shape) for shape in sorted({current, *candidates_for(slot, args.shapes)})]
    print(f"building and timing {len(candidates)} kernels", flush=True)
    times = time_candidates(candidates, ROOT / "build/tune")

    for (scalar, family), rows in tables.items():
        for slot in rows:
            tried = sorted((time, candidates[i][1]) for i, time in times.items() if candidates[i][0] == slot)
            if not tried:
                continue
            rows[slot] = tried[0][1]
            listed = (f"[{shape}] {time:.0f}" for time, shape in tried)
            print(scalar.name, family, slot.capacity, *listed)
        text = write_rows(text, scalar, family, rows)
    TABLE.write_text(text)


if __name__ == "__main__":
    main()
