"""`tilesim inspect`."""

from typing import Annotated, Literal

from typer import Argument, Option

import tilesim
from tilesim.cli.options import Format, OutputFormat
from tilesim.errors import explaining_os_errors

Show = Literal["groups", "history", "lines"]


def inspect(
    folder: Annotated[str, Argument(metavar="DIR", help="A results folder that `run` has filled.")],
    encoder: Annotated[str | None, Option(metavar="LABEL", help="Its label, or its number.")] = None,
    pixel: Annotated[
        str | None, Option(metavar="X,Y", help="A pixel of the heat map. Default: the costliest.")
    ] = None,
    thread: Annotated[str | None, Option(metavar="X,Y,Z", help="A thread's position in the grid.")] = None,
    vertex: Annotated[int | None, Option(metavar="ID", help="A vertex id.")] = None,
    group: Annotated[
        int | None, Option(metavar="N", help="The SIMD group to follow. Default: the costliest.")
    ] = None,
    stage: Annotated[
        str | None, Option("--stage", help="fragment, vertex, compute, tile, object or mesh.")
    ] = None,
    command: Annotated[int | None, Option(metavar="N", help="Only this draw or dispatch.")] = None,
    pipeline: Annotated[str | None, Option(metavar="NAME", help="Only this pipeline.")] = None,
    chip: Annotated[str | None, Option("--chip", metavar="CHIP", help="The run on this chip.")] = None,
    run: Annotated[str | None, Option(metavar="ID", help="The run whose id starts so.")] = None,
    show: Annotated[
        Show | None, Option(help="Only this table, with all its columns. CSV and JSON default to groups.")
    ] = None,
    map_name: Annotated[
        str | None, Option("--map", metavar="NAME", help="The heat map for --out. Default: execution_cost.")
    ] = None,
    out: Annotated[str | None, Option(metavar="FILE.png", help="Write a heat map instead.")] = None,
    z: Annotated[int, Option("--slice", metavar="Z", help="Of a 3D grid, for --out.")] = 0,
    output_format: OutputFormat = Format.TABLE,
) -> None:
    """List the SIMD groups that touched a pixel, and show what one of them ran."""
    from tilesim.api.inspect import Inspection, Scope
    from tilesim.cli import inspection_report
    from tilesim.cli.output import print_rows

    stage = stage or ("vertex" if vertex is not None else None)
    scope = Scope(stage=stage, command=command, pipeline=pipeline, chip=chip, run=run)
    at_pixel, at_thread = _position("--pixel", pixel), _position("--thread", thread)
    if out is not None:
        if any(given is not None for given in (pixel, thread, vertex, group, show)):
            raise tilesim.InputError(
                "--out writes a whole heat map, so it takes no position, --group or --show"
            )
        found = tilesim.heat_map(folder, encoder, map_name or "execution_cost", z=z, file=out, **scope)
        inspection_report.print_map(found, out, output_format)
    elif map_name is not None or z:
        raise tilesim.InputError("--map and --slice need --out FILE.png. A pixel's slice is its third number")
    elif show is None and output_format is Format.TABLE:
        with explaining_os_errors():
            inspection = Inspection(folder, encoder, **scope)
            inspection_report.print_inspection(inspection, at_pixel, at_thread, vertex, group)
    else:
        part = show or "groups"
        rows = tilesim.inspect(
            folder, encoder, at_pixel, thread=at_thread, vertex=vertex, group=group, show=part, **scope
        )
        print_rows(rows, output_format)


def _position(option: str, text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(part) for part in text.split(",")]
    except ValueError:
        raise tilesim.InputError(f"{option} takes whole numbers, as in 640,360; not '{text}'") from None
