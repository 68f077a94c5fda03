"""A capture's calls, as `gfxrecon-convert` decodes them, in order with the contents of memory.

Its JSON differs between releases, and each form is brought to one: handles and flags are numbers, and a
function has no vendor's suffix.
"""

import contextlib
import json
import re
import subprocess
import tempfile
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import IO, Any

from scenarios.captures.file.blocks import Block, CaptureFile, Contents, Kind
from scenarios.frozen import frozen
from scenarios.programs import Program

Struct = dict[str, Any]

_HEAD = re.compile(rb'\{"index":(\d+),"(vkFunc|function)":\{"name":"(\w+)"')
_VENDOR = re.compile("_?(KHR|EXT|AMD)$")
_NULL_HANDLE = re.compile(rb'(?<!Name":)"VK_NULL_HANDLE"')
_HEXADECIMAL = re.compile(rb'(?<!Name":)"(0x[0-9a-fA-F]+)"')
_NOT_FINITE = re.compile(rb'("(?:[^"\\]|\\.)*")|-?(?:nan|inf)')


@frozen
class Call:
    name: str
    block: Block
    file: CaptureFile
    line: bytes
    form: str

    def arguments(self, even_if_failed: bool = False) -> Struct | None:
        """None if the call failed."""
        if self.form == "vkFunc":
            line = _NULL_HANDLE.sub(b"0", self.line)
            if b"nan" in line or b"inf" in line:  # a clear value's bits are also printed as floats
                line = _NOT_FINITE.sub(lambda found: found[1] or b"0", line)
        else:
            line = _HEXADECIMAL.sub(lambda found: b"%d" % int(found[1], 16), self.line)
        call = json.loads(line.decode(errors="replace"), strict=False)[self.form]
        has_failed = str(call.get("return")).startswith("VK_ERROR")
        return None if has_failed and not even_if_failed else dict(call["args"])

    def parameters(self) -> bytes:
        """As the file encodes them, with the data that the JSON leaves out."""
        return self.file.parameters(self.block)


def plain(name: str, prefix: str = "") -> str:
    """A function's or an enumerant's name, with no prefix and no vendor."""
    return _VENDOR.sub("", name.removeprefix(prefix))


def chained(struct: Struct, kind: str) -> Struct:
    """The structure of that type in the `pNext` chain, or an empty one."""
    while isinstance(struct := struct.get("pNext", {}), dict) and struct:
        if plain(struct.get("sType", ""), "VK_STRUCTURE_TYPE_") == kind:
            return struct
    return {}


def events(file: CaptureFile) -> Generator[tuple[Block, Call | Contents | None]]:
    """A block of a function call has None if this release of the converter does not know the function."""
    with _converting(file.name) as (process, printed):
        assert process.stdout is not None
        heads = (found for line in process.stdout if (found := _HEAD.match(line)))
        head = next(heads, None)
        for block in file.blocks():
            if block.kind != Kind.FUNCTION_CALL:
                yield block, file.contents(block) if block.kind == Kind.META_DATA else None
                continue
            while head is not None and int(head[1]) < block.number:
                head = next(heads, None)
            if head is None:
                printed.seek(0)
                said = printed.read(1000).decode(errors="replace").strip() or f"status {process.wait()}"
                raise file.error(f"{Program.GFXRECON_CONVERT.command} stopped here ({said})", block)
            is_known = int(head[1]) == block.number
            name, form = plain(head[3].decode()), head[2].decode()
            yield block, Call(name, block, file, head.string, form) if is_known else None


@contextlib.contextmanager
def _converting(name: str) -> Iterator[tuple["subprocess.Popen[bytes]", IO[bytes]]]:
    program = Program.GFXRECON_CONVERT
    # Release 0.9.18 writes only JSON Lines and refuses this option. Later ones need it.
    lines = ["--format", "jsonl"] if b"--format" in program.run(name, "--help") else []
    command = [program.find(name), *lines, "--output", "stdout", str(Path(name).absolute())]
    with (
        tempfile.TemporaryFile() as printed,
        subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=printed
        ) as process,
    ):
        try:
            yield process, printed
        finally:
            process.kill()
