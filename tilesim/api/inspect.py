"""Looking into one encoder: the SIMD groups at a pixel, what one of them ran, and heat maps."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TypedDict, Unpack

import numpy as np
import pyarrow as pa

from analysis import detail
from scenarios.errors import UnknownNameError
from scenarios.files.paths import user_path
from tilesim.api.arguments import Location
from tilesim.api.encoder_choice import choose_encoder
from tilesim.api.files import writing
from tilesim.api.results import Results, results_of
from tilesim.errors import InputError, explaining_os_errors

_DEFAULT_STAGES = ("fragment", "kernel", "tile", "mesh", "vertex")


class Scope(TypedDict, total=False):
    stage: str | None
    command: int | None
    pipeline: str | None
    chip: str | None
    run: str | None


class Inspection:
    """One shader stage of one encoder, in one run."""

    def __init__(self, out: Location | Results, encoder: str | int | None, **scope: Unpack[Scope]) -> None:
        if unknown := scope.keys() - Scope.__annotations__.keys():
            raise InputError(f"inspect: {UnknownNameError('argument', min(unknown), Scope.__annotations__)}")
        results = results_of(out)
        self.run, self.encoder = choose_encoder(results, encoder, scope.get("chip"), scope.get("run"))
        self.label: str = self.run["labels"][self.encoder]
        self.detail = detail.Detail(results._database, self.run["run_id"], self.encoder)
        stages = self.detail.stages(self.encoder)
        if not stages:
            raise InputError(f"encoder '{self.label}' runs no shader, so it has no SIMD groups")
        stage = (scope.get("stage") or "").lower() or next(
            (name for name in _DEFAULT_STAGES if name in stages), stages[0]
        )
        stage = "kernel" if stage == "compute" else stage
        self.groups = self.detail.groups(self.encoder, stage, scope.get("command"), scope.get("pipeline"))
        self.costs = self.detail.path_costs(self.groups)

    def heat_map(self, name: str, z: int = 0) -> detail.HeatMap:
        return detail.heat_map(self.groups, self.costs, name, z)

    @cached_property
    def costliest_pixel(self) -> tuple[int, int]:
        values = np.nan_to_num(self.heat_map("execution_cost").values)
        y, x = divmod(int(values.argmax()), values.shape[1])
        return x, y

    def find(
        self, pixel: Sequence[int] | None, thread: Sequence[int] | None, vertex: int | None, group: int | None
    ) -> pa.Table:
        """The SIMD groups at one place, costliest first; by default, at the costliest pixel."""
        if sum(place is not None for place in (pixel, thread, vertex)) > 1:
            raise InputError("give only one of a pixel, a thread and a vertex")
        if vertex is not None:
            return self._shading(vertex)
        if pixel is None and thread is None and group is not None:
            return detail.describe(self.groups, self.costs, np.flatnonzero(self.groups.simd_group == group))
        place = thread if thread is not None else pixel if pixel is not None else self.costliest_pixel
        return detail.groups_at(self.groups, self.costs, *_position(place), is_thread=thread is not None)

    def chosen(self, found: pa.Table, group: int | None) -> int | None:
        """The SIMD group that was asked for, or else the costliest that was found."""
        numbers: list[int] = found["simd_group"].to_pylist()
        if group is not None and group not in numbers:
            those = (
                f"Those there: {', '.join(map(str, numbers))}" if numbers else f"It is not in '{self.label}'"
            )
            raise InputError(
                f"SIMD group {group} is not among the {self.groups.stage} groups asked for. {those}"
            )
        return group if group is not None else next(iter(numbers), None)

    def _shading(self, vertex: int) -> pa.Table:
        if self.groups.stage != "vertex":
            raise InputError(f"a vertex is not in the {self.groups.stage} stage")
        found = self.detail.vertices(vertex, self.encoder)
        numbers, lanes = found["simd_group"].to_numpy(), found["lane"].to_numpy()
        rows = np.flatnonzero(np.isin(self.groups.simd_group, numbers))
        own_lanes = lanes[np.searchsorted(numbers, self.groups.simd_group[rows])]
        return detail.describe(self.groups, self.costs, rows, own_lanes)


@explaining_os_errors()
def inspect(
    out: Location | Results,
    encoder: str | int | None = None,
    pixel: Sequence[int] | None = None,
    *,
    thread: Sequence[int] | None = None,
    vertex: int | None = None,
    group: int | None = None,
    show: str = "groups",
    **scope: Unpack[Scope],
) -> pa.Table:
    """The SIMD groups that touched a pixel of an encoder, by cost percentile.

    `encoder` is a label or a number. `thread` or `vertex` may stand in for `pixel`. `show` gives instead the
    `history` or the `lines` of SIMD group `group`, or of the costliest. `stage`, `command` and `pipeline`
    narrow the encoder; `chip` and `run` choose among a folder's runs.
    """
    if show not in ("groups", "history", "lines"):
        raise InputError(f"show is groups, history or lines, not '{show}'")
    if vertex is not None:
        scope["stage"] = scope.get("stage") or "vertex"
    inspection = Inspection(out, encoder, **scope)
    found = inspection.find(pixel, thread, vertex, group)
    chosen = inspection.chosen(found, group)
    if show == "groups":
        return found
    if chosen is None:
        raise InputError(f"no {inspection.groups.stage} SIMD group of '{inspection.label}' was there")
    return inspection.detail.history(chosen) if show == "history" else inspection.detail.lines(chosen)


@explaining_os_errors()
def heat_map(
    out: Location | Results,
    encoder: str | int | None = None,
    name: str = "execution_cost",
    *,
    z: int = 0,
    file: Location | None = None,
    **scope: Unpack[Scope],
) -> detail.HeatMap:
    """One heat map of an encoder, chosen as for `inspect`. With `file`, it is also written as a PNG."""
    if file is not None and Path(file).suffix.lower() != ".png":
        raise InputError(f"{file} must end in .png")
    found = Inspection(out, encoder, **scope).heat_map(name, z)
    if file is not None:
        from PIL import Image

        with writing(user_path(file)) as opened:
            Image.fromarray(detail.colorize(found)).save(opened, "PNG")
    return found


def _position(place: Sequence[int]) -> tuple[int, int, int]:
    numbers = np.atleast_1d(place)
    if numbers.ndim != 1 or not 1 <= len(numbers) <= 3 or numbers.dtype.kind not in "iu":
        raise InputError(f"a position is one to three whole numbers, not {place!r}")
    x, y, z = map(int, np.pad(numbers, (0, 3 - len(numbers))))
    return x, y, z
