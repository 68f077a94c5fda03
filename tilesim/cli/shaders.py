"""`tilesim shader` and `tilesim new`."""

import shlex
from typing import Annotated, Any

from typer import Argument, Exit, Option

import tilesim
from tilesim.cli import options

_Includes = Annotated[
    list[str] | None, Option("-I", "--include-dir", metavar="DIR", help="A folder to search for headers.")
]
_Defines = Annotated[
    list[str] | None, Option("-D", "--define", metavar="NAME[=VALUE]", help="Define a macro.")
]
_FastMath = Annotated[bool, Option("--fast-math/--no-fast-math", help="As Metal's option of that name.")]
_Constants = Annotated[
    list[str] | None,
    Option(metavar="NAME=VALUE", help="A function constant, by name or index. Default: false, or 1."),
]


def shader(
    files: Annotated[list[str], Argument(metavar="FILE.metal...", help="Shader files, or folders of them.")],
    function: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this entry function, or those of a pattern.")
    ] = None,
    chip: options.Chip = None,
    output_format: options.OutputFormat = options.Format.TABLE,
    include_dir: _Includes = None,
    define: _Defines = None,
    fast_math: _FastMath = True,
    constant: _Constants = None,
    trips: Annotated[int, Option(metavar="N", help="The trips of a loop whose length is not known.")] = 1,
    threadgroup: Annotated[
        int | None, Option(metavar="N", help="Threads per threadgroup, for occupancy. Default: 256.")
    ] = None,
    threadgroup_bytes: Annotated[
        int, Option(metavar="N", help="Memory bound to threadgroup parameters, for occupancy.")
    ] = 0,
) -> None:
    """Show each function's bindings, registers, occupancy and cycles, with no scenario."""
    table = tilesim.shader(
        files,
        chip or (),
        function=function or (),
        include_dirs=include_dir or (),
        defines=_macros(define),
        fast_math=fast_math,
        constants=_constants(constant),
        trips=trips,
        threadgroup=threadgroup,
        threadgroup_bytes=threadgroup_bytes,
    )
    # Only now, so that the compiler starts at once.
    from tilesim.cli import output, shader_summary

    if output_format is options.Format.TABLE:
        shader_summary.print_functions(table)
    else:
        output.print_rows(table, output_format)
    raise Exit(2 if shader_summary.print_failures(table) else 0)


def new(
    files: Annotated[
        list[str], Argument(metavar="FILE.metal...", help="The shader, and any files that it needs.")
    ],
    function: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="A kernel, or a vertex or fragment function, or both. Default: the first."
        ),
    ] = None,
    out: Annotated[
        str | None, Option(metavar="FILE", help="Default: the function's name, with .yaml.")
    ] = None,
    include_dir: _Includes = None,
    define: _Defines = None,
    fast_math: _FastMath = True,
    constant: _Constants = None,
    trial: Annotated[bool, Option("--trial/--no-trial", help="Run it, to size its buffers.")] = True,
) -> None:
    """Write a commented scenario from a shader's own signature, ready to run."""
    path = tilesim.new(
        files,
        function=function or (),
        out=out,
        include_dirs=include_dir or (),
        defines=_macros(define),
        fast_math=fast_math,
        constants=_constants(constant),
        trial=trial,
    )
    print(f"Wrote {path}. Next: tilesim run {shlex.quote(str(path))}")


def _macros(given: list[str] | None) -> dict[str, object]:
    macros: dict[str, object] = {}
    for name, equals, text in (each.partition("=") for each in given or ()):
        value = text if equals else 1
        if str(macros.setdefault(name, value)) != str(value):
            raise tilesim.InputError(f"-D gives {name} two values")
    return macros


def _constants(given: list[str] | None) -> dict[str, Any]:
    from scenarios.scalars import parse_flag, parse_number

    def value_of(name: str, text: str) -> Any:
        try:
            return parse_flag(text) if text.lower() in ("true", "false") else parse_number(text)
        except ValueError:
            raise tilesim.InputError(
                f"--constant {name} takes numbers, true or false, not '{text}'"
            ) from None

    return {
        name: [value_of(name, text) for text in texts] if len(texts) > 1 else value_of(name, texts[0])
        for name, texts in options.value_lists("--constant", given).items()
    }
