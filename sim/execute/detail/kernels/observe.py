"""Takes the executor's events: keeps each distinct path, a row for each SIMD group, and tiles' pixels."""

from typing import Any

from sim.execute.detail.kernels.histories import close, extend
from sim.execute.detail.kernels.layout import (
    NONE,
    PATH_BUCKETS,
    STEP,
    TILE_SIDE,
    function_at,
    heap_at,
    history_at,
    journal_at,
    path_at,
    plane_at,
    simd_group_at,
    vertex_at,
    watch_at,
)
from sim.execute.kernels.events import Event
from sim.execute.kernels.lanes import u32, write
from sim.execute.kernels.raw import peek_i32, peek_i64, peek_u32, poke_32, poke_64, popcount, realloc
from sim.execute.kernels.state import ALL_LANES, LANES
from sim.jit import entry_kernel, inner_kernel, separate_kernel

_STEP_BYTES = STEP.itemsize
_ROW_BYTES = 4 * TILE_SIDE
_ODD_MULTIPLIER = 0x2545F4914F6CDD1D


@inner_kernel
def _reserve(journal: Any, address: int, rows: int) -> bool:
    heap = heap_at(address, 0)
    if heap.count + rows > heap.capacity:
        capacity = heap.count + heap.count // 2 + rows
        moved = realloc(heap.rows, capacity * heap.row_bytes)
        if moved == 0:
            journal.is_full = 1
            return False
        heap.rows, heap.capacity = moved, capacity
    return True


@inner_kernel
def _path_of(journal: Any, first_step: int, count: int, pipeline: int) -> int:
    """`first_step` is an address. There is room for the path, if it is new."""
    steps, paths = heap_at(journal.steps, 0), heap_at(journal.paths, 0)
    size_bytes, key = count * _STEP_BYTES, pipeline
    for place in range(0, size_bytes, 8):
        key = (key ^ key >> 29 ^ peek_i64(first_step + place)) * _ODD_MULTIPLIER
    bucket = journal.buckets + 4 * (key >> 40 & PATH_BUCKETS - 1)
    index = peek_i32(bucket)
    while index != NONE:
        path = path_at(paths.rows, index)
        if path.key == key and path.pipeline == pipeline and path.count == count:
            known, differences = steps.rows + path.first * _STEP_BYTES, 0
            for place in range(0, size_bytes, 8):
                differences |= peek_i64(known + place) ^ peek_i64(first_step + place)
            if differences == 0:
                return int(index)
        index = path.following
    path = path_at(paths.rows, paths.count)
    path.pipeline, path.first, path.count = pipeline, steps.count, count
    path.key, path.following = key, peek_i32(bucket)
    poke_32(bucket, paths.count)
    for place in range(0, size_bytes, 8):
        poke_64(steps.rows + steps.count * _STEP_BYTES + place, peek_i64(first_step + place))
    steps.count += count
    paths.count += 1
    if steps.count > journal.step_budget:
        journal.most_steps = journal.fewest_steps
    return int(paths.count - 1)


@inner_kernel
def _end_group(watch: Any, journal: Any, index: int, command: int, workgroup: int, lanes: int) -> None:
    history, groups = history_at(journal.histories, index), heap_at(journal.groups, 0)
    close(history)
    journal.is_full |= groups.count >= journal.groups_left
    if journal.is_full or not (
        _reserve(journal, journal.groups, 1)
        and _reserve(journal, journal.paths, 1)
        and _reserve(journal, journal.steps, history.count)
        and _reserve(journal, journal.vertices, LANES)
    ):
        return
    group = simd_group_at(groups.rows, groups.count)
    groups.count += 1
    group.path = _path_of(
        journal, history.steps, history.count, function_at(watch.functions, command).pipeline
    )
    history.count = 0
    group.draw, group.workgroup, group.first_thread = command, workgroup, index * LANES
    group.x, group.y = peek_i64(watch.origin), peek_i64(watch.origin + 8)
    group.z, group.width = peek_i64(watch.origin + 16), peek_i64(watch.shape)
    group.height, group.depth = peek_i64(watch.shape + 8), peek_i64(watch.shape + 16)
    group.covered = group.written = lanes
    group.quads = group.first_vertex = 0


@inner_kernel
def _place_fragments(group: Any, places: int, corner: int, covered: int, written: int) -> None:
    quads = 0
    for quad in range(popcount(group.covered) >> 2):
        place = peek_i32(places + 16 * quad)
        quads |= (place // (2 * _ROW_BYTES) << 4 | place % _ROW_BYTES // 8) << 8 * quad
    group.quads, group.x, group.y = quads, corner & 0xFFFFFFFF, corner >> 32
    group.covered, group.written = covered, written


@inner_kernel
def _place_vertices(group: Any, vertices: Any, vertex_ids: int, instance_ids: int) -> None:
    group.first_vertex = vertices.count
    for lane in range(popcount(group.covered)):
        vertex = vertex_at(vertices.rows, vertices.count)
        vertex.vertex_id = peek_u32(vertex_ids + 4 * lane)
        vertex.instance_id = peek_u32(instance_ids + 4 * lane)
        vertices.count += 1


@inner_kernel
def _copy_tile(journal: Any, tile: int, x: int, y: int, layer: int) -> None:
    step = journal.picture_step
    left, top = (x + step - 1) // step, (y + step - 1) // step
    right = min((x + journal.tile_width + step - 1) // step, journal.picture_width)
    bottom = min((y + journal.tile_height + step - 1) // step, journal.picture_height)
    for index in range(journal.plane_count if layer < journal.picture_layers else 0):
        plane = plane_at(journal.planes, index)
        for row in range(top, bottom):
            source = tile + plane.offset_bytes + (row * step - y) * _ROW_BYTES - 4 * x
            target = plane.picture + 4 * (layer * journal.picture_height + row) * journal.picture_width
            if right - left == LANES:
                write(target + 4 * left, u32(source + 4 * left), ALL_LANES)
                continue
            for column in range(left, right):
                poke_32(target + 4 * column, peek_u32(source + 4 * column * step))


@separate_kernel()
def observe(address: int, event: int, a: int, b: int, c: int, d: int) -> None:
    watch = watch_at(address, 0)
    journal = journal_at(watch.journal, 0)
    if event == Event.TILE:
        _copy_tile(journal, a, b, c, d)
    elif journal.is_full:
        return
    elif event == Event.TURN:
        loops = function_at(watch.functions, peek_i64(watch.command)).loops
        extend(history_at(journal.histories, a), loops, journal.most_steps, b, c)
    elif event == Event.END:
        _end_group(watch, journal, a, b, c, d)
    else:
        groups = heap_at(journal.groups, 0)
        group = simd_group_at(groups.rows, groups.count - 1)
        if event == Event.FRAGMENTS:
            _place_fragments(group, a, b, c, d)
        else:
            _place_vertices(group, heap_at(journal.vertices, 0), a, b)


@entry_kernel(allocates=False)
def absorb(journals: Any, parts: Any, first_workgroup: int, new_paths: Any) -> None:
    """Adds the groups that another journal has seen, which are no vertices. `new_paths` has a row a path."""
    journal, part = journals[0], parts[0]
    groups, others, steps = heap_at(journal.groups, 0), heap_at(part.groups, 0), heap_at(part.steps, 0)
    journal.is_full |= groups.count + others.count > journal.groups_left
    if journal.is_full or not (
        _reserve(journal, journal.groups, others.count)
        and _reserve(journal, journal.paths, len(new_paths))
        and _reserve(journal, journal.steps, steps.count)
    ):
        return
    for index in range(len(new_paths)):
        path = path_at(heap_at(part.paths, 0).rows, index)
        new_paths[index] = _path_of(journal, steps.rows + path.first * _STEP_BYTES, path.count, path.pipeline)
    for place in range(0, others.count * others.row_bytes, 8):
        poke_64(groups.rows + groups.count * groups.row_bytes + place, peek_i64(others.rows + place))
    for index in range(groups.count, groups.count + others.count):
        group = simd_group_at(groups.rows, index)
        group.path, group.workgroup = new_paths[group.path], group.workgroup + first_workgroup
    groups.count += others.count
