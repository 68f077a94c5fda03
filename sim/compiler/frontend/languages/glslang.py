"""GLSL and HLSL to SPIR-V."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from scenarios.frozen import frozen
from scenarios.programs import Program, ProgramError
from sim.compiler.frontend.diagnostics import Fault, SourceError
from sim.compiler.frontend.source_files import read_text
from sim.errors import ShaderError
from tilesim.scratch import scratch_folder

STDIN = "stdin"  # its name for the file itself; those that are included have their paths

_ERROR = re.compile(r"^ERROR: (.+?):(\d+): (?:'' : )?(?!.*compilation terminated)(.*?)\s*$", re.MULTILINE)
# Shaders for OpenGL and Direct3D often leave these to the host.
_ASSIGNED = ("--auto-map-bindings", "--auto-map-locations")


@frozen
class Glslang:
    file: str
    text: str
    root: Path
    include_dirs: Sequence[Path]
    macros: Mapping[str, str]
    is_hlsl: bool

    def preprocessed(self) -> str:
        return self._run("-E", "-S", "vert").decode(errors="replace")

    def compile(self, entry: str, stage: str) -> bytes:
        rules = ("-e", entry, "--hlsl-enable-16bit-types") if self.is_hlsl else ("-R",)
        with scratch_folder() as scratch:  # its standard output has its warnings
            module = Path(scratch, "module.spv")
            self._run("-V", "--target-env", "vulkan1.2", "-g", *_ASSIGNED, *rules, "-S", stage, "-o", module)
            return module.read_bytes()

    def _run(self, *options: str | Path) -> bytes:
        folders = [Path(self.file).parent, *self.include_dirs]
        try:
            return Program.GLSLANG.run(
                self.file,
                "--stdin",
                "--quiet",
                *(["-D"] if self.is_hlsl else []),
                *options,
                *(f"-I{(self.root / each).absolute()}" for each in folders),
                *(f"-D{name}={text}" for name, text in self.macros.items()),
                given=self.text.encode(),
            )
        except ProgramError as error:
            raise self._explain(error.problem) from None

    def _explain(self, printed: str) -> ShaderError:
        faults = [
            Fault(self.file if name == STDIN else os.path.relpath(name, self.root), int(line), message)
            for name, line, message in _ERROR.findall(printed)
        ]
        if not faults:
            cause = printed.removeprefix(f"{STDIN}\n").removeprefix("ERROR: ").partition("\n")[0]
            return ShaderError(f"{self.file}: {cause}")
        files = {fault.file for fault in faults if (self.root / fault.file).is_file()}
        return SourceError(*faults).quoting({file: read_text(self.root, file) for file in files})
