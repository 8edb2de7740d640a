"""For tune.py: the launch shapes worth timing for each row of the table."""

import itertools
import math
from typing import NamedTuple

WARP = 32
REGISTER_FILE = 65536
SHARED_BYTES = 227 * 1024


class Scalar(NamedTuple):
    name: str
    words: int
    issue_slots: int  # of one multiply-add


class Slot(NamedTuple):
    """A row of the table. Which capacities there are is a choice between speed and compile time, made in the table."""

    scalar: Scalar
    family: str
    capacity: int
    smallest: int
    width: int  # of the row as it stands


class Shape(NamedTuple):
    lanes: int
    groups: int
    min_blocks: int
    panel_width: int = 0
    slab: int = 0

    def __str__(self) -> str:
        return ", ".join(str(number) for number in self if number)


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


def limits_for(registers: int, threads: int) -> list[int]:
    """The blocks that fit on a multiprocessor with about this many registers a thread, and with the next more."""
    warps = [count for count in [32, 24, 20, 16, 12, 8] if REGISTER_FILE // WARP // count >= min(registers, 256)]
    return sorted({min(32, count * WARP // threads) for count in warps[:2]} - {0})


def cholesky_candidates(slot: Slot) -> list[Shape]:
    shapes = []
    for lanes in [1, 2, 4, 8, 16, 32]:
        rows = math.ceil(slot.capacity / lanes)
        held = slot.scalar.words * lanes * rows * (rows + 1) // 2
        if rows <= 6 and held <= 192 and rows * lanes <= 1.34 * slot.capacity and (rows > 1 or held > 32 or lanes <= 4):
            shapes += [Shape(lanes, 1, blocks) for blocks in limits_for(held + 48, 2 * WARP)]
    return shapes


def potrf_candidates(slot: Slot) -> list[Shape]:
    """The four smallest teams whose registers hold the triangle, and whose lanes read a fair part of a column."""
    shapes: list[list[Shape]] = []
    teams = [(lanes, groups) for lanes in [1, 2, 4, 8, 16, 32] for groups in [1, 2, 4, 8, 16] if groups <= lanes]
    for lanes, groups in sorted(teams, key=math.prod):
        if not min(4, slot.capacity / 3) <= lanes <= min(slot.capacity, 8 * groups):
            continue
        rows, cols = math.ceil(slot.capacity / lanes), math.ceil(slot.capacity / groups)
        held = sum(rows - col * groups // lanes for col in range(cols))
        registers = (held + rows + 4) * slot.scalar.words + 30
        limits = limits_for(registers, block_size(lanes * groups))
        if registers <= 240 and limits:
            shapes.append([Shape(lanes, groups, blocks) for blocks in limits])
    return [shape for team in shapes[:4] for shape in team]


def cholesky_panel_candidates(slot: Slot) -> list[Shape]:
    n, words = slot.capacity, slot.scalar.words
    shapes = []
    for warps, width in itertools.product([1, 2, 4, 8], [4, 8] if words == 4 else [8, 16]):
        by_memory = SHARED_BYTES // (((n + 20) * n // 2 + (n + 4) * width) * 4 * words + 1024)
        limits = limits_for(width * words * math.ceil(n / WARP) + 64, warps * WARP)
        if n // 64 <= warps <= n // 16:
            shapes += [Shape(WARP, warps, min(by_memory, blocks), width) for blocks in limits]
    return shapes


def block_groups(slot: Slot) -> list[int]:
    """The lanes of the blocks that may act as one group. Shorter rows may serve least squares, which needs a warp."""
    return [128, 256, 512] if slot.capacity > 1024 else []


def householder_candidates(slot: Slot) -> list[Shape]:
    """The smallest teams whose registers hold the panel."""
    alone = slot.capacity * slot.width * slot.scalar.words
    shapes = [Shape(1, 1, blocks, slot.width) for blocks in [2, 4, 6] if (alone + 32) * blocks <= 512 and alone <= 144]
    whole_blocks = [(lanes, 1) for lanes in block_groups(slot)]
    for lanes, groups in [*itertools.product([2, 4, 8, 16, 32], [1, 2, 4, 8, 16, 32]), *whole_blocks]:
        rows, cols, team = math.ceil(slot.capacity / lanes), math.ceil(slot.width / groups), lanes * groups
        held = rows * cols * slot.scalar.words
        registers = held + (rows + cols) * slot.scalar.words + 36
        is_snug = rows * lanes * cols * groups <= 1.34 * slot.capacity * slot.width
        is_balanced = cols <= 4 * rows and (rows <= 4 * cols or lanes >= WARP) and (lanes > 2 or slot.capacity <= 8)
        is_busy = held >= (48 if slot.width > 16 else 24) or team <= 8
        if is_snug and is_balanced and is_busy and rows <= 32 and registers <= 255 and team <= 512:
            shapes += [Shape(lanes, groups, blocks, slot.width) for blocks in limits_for(registers, block_size(team))]
    return shapes


def reflect_candidates(slot: Slot, count: int) -> list[Shape]:
    """The largest tiles. Short columns often come alone, so their tiles stay narrow."""
    ranked = []
    widths = [4] if slot.capacity <= 32 else [1, 2, 4, 8]
    for lanes, cols in itertools.product([4, 8, 16, 32, *block_groups(slot)], widths):
        rows = math.ceil(slot.capacity / lanes)
        registers = (rows * cols + 2 * rows + cols) * slot.scalar.words + 32
        if registers <= 256 and 2 <= rows <= 32 and rows * lanes == slot.capacity:
            limits = limits_for(registers, max(lanes, 4 * WARP))
            ranked.append((-rows * cols, [Shape(lanes, 1, blocks, cols) for blocks in limits]))
    return [shape for _, shapes in sorted(ranked)[:count] for shape in shapes]


def candidates_for(slot: Slot, count: int) -> list[Shape]:
    if slot.family == "alone":
        return alone_candidates(slot)
    if slot.family == "sparse":
        return [Shape(lanes, WARP // lanes, 4) for lanes in [8, 16, 32] if lanes <= slot.capacity]
    if slot.family == "streaming":
        return streaming_candidates(slot)
    if slot.family == "strips":
        return strip_candidates(slot)
    if slot.family == "cholesky":
        return cholesky_candidates(slot)
    if slot.family == "potrf":
        return potrf_candidates(slot)
    if slot.family == "cholesky_panels":
        return cholesky_panel_candidates(slot)
    if slot.family == "householder":
        return householder_candidates(slot)
    if slot.family == "reflect":
        return reflect_candidates(slot, count)
    return (
        tile_candidates(slot, count)
        + panel_candidates(slot)
        + ([] if slot.family == "staged" else slab_candidates(slot))
    )
