#!/usr/bin/env python3
"""Times candidate launch shapes on this machine's GPU, and rewrites include/myriad/gpu/tuning.hpp with the fastest."""

import argparse
import itertools
import math
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
TABLE = ROOT / "include/myriad/gpu/tuning.hpp"
WARP = 32
REGISTER_FILE = 65536
SHARED_BYTES = 227 * 1024


class Scalar(NamedTuple):
    name: str
    words: int
    issue_slots: int  # of one multiply-add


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
FAMILIES = [*KERNELS, "strips"]


class Slot(NamedTuple):
    """A row of the table. Which capacities there are is a choice between speed and compile time, made in the table."""

    scalar: Scalar
    family: str
    capacity: int
    smallest: int


class Shape(NamedTuple):
    lanes: int
    groups: int
    min_blocks: int
    panel_width: int = 0
    slab: int = 0

    def __str__(self) -> str:
        return ", ".join(str(number) for number in self if number)


def table_pattern(scalar: Scalar, family: str) -> re.Pattern[str]:
    return re.compile(rf"(struct Tuning<{scalar.name}> .*?{family}\[\] = \{{)(.*?)(\}};)", re.DOTALL)


def read_rows(text: str, scalar: Scalar, family: str) -> dict[Slot, Shape]:
    match = table_pattern(scalar, family).search(text)
    assert match, f"no {family} table for {scalar.name}"
    rows = {}
    # The other families start where `alone` ends.
    previous = 0 if family == "alone" else max(slot.capacity for slot in read_rows(text, scalar, "alone"))
    for row in re.findall(r"\{(.*?)\}", match[2]):
        capacity, *shape = map(int, row.split(","))
        rows[Slot(scalar, family, capacity, previous + 1)] = Shape(*shape)
        previous = capacity
    return rows


def block_size(team: int) -> int:
    return team if team > WARP else 2 * WARP


def tile_candidates(slot: Slot, count: int) -> list[Shape]:
    """The shapes that a rough count of instructions and latency favours, each with two limits on registers."""
    n, words = slot.capacity, slot.scalar.words
    ranked = []
    for lanes, groups in itertools.product([4, 8, 16, 32], range(1, 33)):
        team, rows, cols = lanes * groups, math.ceil(n / lanes), math.ceil(n / groups)
        largest_team = 512 if slot.family == "staged" else WARP
        if (team % WARP and WARP % team) or team > largest_team or rows > 6:
            continue
        if max(rows * lanes, cols * groups) > 1.34 * n or (lanes < 8 and team > WARP):
            continue
        block = block_size(team)
        registers = rows * cols * words + 28 + rows * (3 + words) + 2 * words
        by_memory = SHARED_BYTES // (block // team * (max(rows * lanes, cols * groups) + 1) ** 2 * 4 * words + 2048)
        by_registers = REGISTER_FILE // WARP // 4 // (math.ceil(registers / 8) * 8) * 4 // (block // WARP)
        blocks = min(by_registers, by_memory, 32, 2048 // block)
        if registers > 255 or blocks == 0:
            continue
        selects = rows if team < WARP and slot.family != "staged" else 1
        update = rows * cols * slot.scalar.issue_slots + cols * words * (selects + 1)
        throughput = (update + 30 + 10 * rows) * team / WARP / 4
        latency = (300 + 20 * rows + 2 * update) / (blocks * block / team)
        limits = {blocks, max(1, blocks * 4 // 5)}
        ranked.append((math.hypot(throughput, latency), [Shape(lanes, groups, limit) for limit in limits]))
    return [shape for _, shapes in sorted(ranked)[:count] for shape in shapes]


def panel_candidates(slot: Slot) -> list[Shape]:
    """As many matrices as a multiprocessor's shared memory holds, or fewer with more registers each."""
    n, words = slot.capacity, slot.scalar.words
    shapes = []
    for warps, width in itertools.product([1, 2, 3, 4, 6, 8, 12], [8, 16] if slot.family == "staged" else [4, 8]):
        teams = block_size(warps * WARP) // (warps * WARP)
        by_memory = SHARED_BYTES // (teams * ((n + 4 // words) * n + (n + 20) * (width + 2)) * 4 * words + 1024)
        registers = width * words * (3 if slot.family == "staged" else math.ceil(n / WARP)) + 64
        blocks = min(by_memory, REGISTER_FILE // (teams * warps * WARP * min(registers, 255)))
        fits = (
            16 < n <= 4 * WARP
            and n % width == 0
            and (width > 4 or words == 4)
            and (warps > 1 or slot.family != "staged")
        )
        if fits and 4 <= teams * warps * blocks and n // 48 <= warps <= n // 10:
            shapes.append(Shape(WARP, warps, blocks, width))
    return shapes


def slab_candidates(slot: Slot) -> list[Shape]:
    """A thread for each row, where a multiprocessor has no room for three whole matrices."""
    n, words = slot.capacity, slot.scalar.words
    warps = math.ceil(n / WARP)
    shapes = []
    for width, blocks in itertools.product([4, 8] if words == 4 else [8], [1, 2, 3, 4]):
        columns = (SHARED_BYTES // blocks - 4096) // ((n + width + 4) * 4 * words) - 1
        slab = 16 * math.ceil(n / 16 / math.ceil(n / max(16, columns // 16 * 16)))
        registers = width * words * (4 if n <= 128 else 2) + 48
        if (
            16 <= columns
            and slab < n
            and n >= 96
            and n % WARP == 0
            and registers <= REGISTER_FILE // (warps * WARP * blocks)
        ):
            shapes.append(Shape(WARP, warps, blocks, width, slab))
    return shapes


def streaming_candidates(slot: Slot) -> list[Shape]:
    widths = [lanes for lanes in [4, 8, 16, 32] if slot.capacity / 8 <= lanes < 2 * slot.capacity]
    return [Shape(lanes, 1, blocks) for lanes in widths[-3:] for blocks in [6, 8, 12]]


def strip_candidates(slot: Slot) -> list[Shape]:
    """Tiles of up to 64 registers a lane for the first row, and of 64 or 128 for the second."""
    words = slot.scalar.words
    shapes = []
    for rows, cols, warps in itertools.product(
        [32, 64, 128], [16, 32] if "double" in slot.scalar.name else [8, 16, 32], [2, 4]
    ):
        registers = rows * cols * words // WARP
        stage_bytes = 8 * 4 * words * (rows + 4 + warps * (cols + 4))
        wanted = 16 <= registers <= 64 if slot.capacity < 256 else 64 <= registers <= 128
        if wanted and rows <= warps * WARP and 3 * stage_bytes <= 60 * 1024:
            shapes.append(Shape(cols, warps, (16 if registers < 64 else 12 if registers == 64 else 8) // warps, rows))
    return shapes


def alone_candidates(slot: Slot) -> list[Shape]:
    """Around as many blocks as the registers allow."""
    words = slot.capacity**2 * slot.scalar.words
    threads = 256 if words <= 16 else 128 if words <= 64 else 64
    blocks = REGISTER_FILE // (threads * (words + 32))
    return [Shape(1, 1, max(1, blocks * tenths // 10)) for tenths in [6, 8, 10]]


def candidates_for(slot: Slot, count: int) -> list[Shape]:
    if slot.family == "alone":
        return alone_candidates(slot)
    if slot.family == "sparse":
        return [Shape(lanes, WARP // lanes, 4) for lanes in [8, 16, 32] if lanes <= slot.capacity]
    if slot.family == "streaming":
        return streaming_candidates(slot)
    if slot.family == "strips":
        return strip_candidates(slot)
    return (
        tile_candidates(slot, count)
        + panel_candidates(slot)
        + ([] if slot.family == "staged" else slab_candidates(slot))
    )


def source_line(number: int, slot: Slot, shape: Shape) -> str:
    if slot.family == "strips":
        name = slot.scalar.name
        strips = f"StripShape<{name}, {shape.panel_width}, {shape.lanes}, {shape.groups}>"
        sizes = f"{{{slot.capacity // 2}, {slot.capacity}}}"
        return f"  time_kernel<StripKernel<{name}, {strips}, {shape.min_blocks}>>({number}, {sizes}, true);"
    kernel, job = KERNELS[slot.family]
    tile = f"TileShape<{slot.capacity}, {shape.lanes}, {shape.groups}>"
    if shape.panel_width:
        tile = f"PanelShape<{slot.capacity}, {shape.groups}, {shape.panel_width}, {shape.slab or slot.capacity}>"
    arguments = f"{job}<{slot.scalar.name}>, {tile}, 0, {shape.min_blocks}"
    fill_card = "false" if slot.family == "sparse" else "true"
    return f"  time_kernel<{kernel}<{arguments}>>({number}, {{{slot.smallest}, {slot.capacity}}}, {fill_card});"


def time_candidates(candidates: list[tuple[Slot, Shape]], directory: Path) -> dict[int, float]:
    directory.mkdir(parents=True, exist_ok=True)
    nvcc = ["nvcc", "-std=c++17", "-arch=native", f"-I{ROOT}/include", f"-I{ROOT}/benchmarks"]
    workers = os.cpu_count() or 1
    lines = [source_line(number, *candidate) for number, candidate in enumerate(candidates)]
    parts = range(2 * workers)
    sources = {f"part_{part}": "\n".join(lines[part :: len(parts)]) for part in parts}
    for name, body in sources.items():
        head = '#include "time_kernel.cuh"\nusing namespace myriad::detail;\nusing namespace gpu;\n'
        (directory / f"{name}.cu").write_text(f"{head}void {name}() {{\nusing benchmark::time_kernel;\n{body}\n}}\n")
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
