"""SPIR-V to Metal, with names that a scenario can bind."""

import json
import re

from scenarios.frozen import frozen
from scenarios.programs import Program
from sim.errors import ShaderError

_MAGIC = (b"\x03\x02\x23\x07", b"\x07\x23\x02\x03")
_STAGES = ("vert", "frag", "comp")
_BLOCK = re.compile(r"(?:device|constant) (\w+)& (\w+) \[\[buffer\(")
_LOOSE_UNIFORMS = re.compile(r".*gl_DefaultUniformBlock|(type)?_Globals?")


@frozen
class Entry:
    name: str
    stage: str
    threadgroup: tuple[int, ...]  # empty unless it is fixed


def entries_of(file: str, module: bytes) -> list[Entry]:
    if not module.startswith(_MAGIC):
        raise ShaderError(f"{file}: this is not binary SPIR-V. spirv-as assembles its text")
    reflection = json.loads(Program.SPIRV_CROSS.run(file, "-", "--reflect", given=module))
    entries = []
    for each in reflection["entryPoints"]:
        if each["mode"] not in _STAGES:
            raise ShaderError(
                f"{file}: '{each['name']}' is of the stage {each['mode']}. Only vertex, fragment and compute "
                "shaders are translated"
            )
        is_fixed = not any(each.get("workgroup_size_is_spec_constant_id", [True]))
        entries.append(Entry(each["name"], each["mode"], tuple(each["workgroup_size"]) if is_fixed else ()))
    return entries


def to_metal(file: str, module: bytes, entry: Entry, name: str, *, has_lines: bool) -> str:
    options = ["--msl", "--msl-version", "30000", "--msl-framebuffer-fetch", "--stage", entry.stage]
    options += ["--rename-entry-point", entry.name, name, entry.stage, "--entry", name]
    options += ["--emit-line-directives"] if has_lines else []
    metal = Program.SPIRV_CROSS.run(file, "-", *options, given=module).decode(errors="replace")
    if entry.threadgroup:  # in Metal it is the host's choice, and another would give wrong results
        attribute = f"[[required_threads_per_threadgroup{entry.threadgroup}]]"
        metal = re.sub(r"(?m)^kernel ", f"{attribute} kernel ", metal)
    for block, variable in _BLOCK.findall(metal):
        if re.fullmatch(rf"_\d+|{block}_\d+", variable):
            metal = _named_as_its_block(metal, block, variable)
    return metal


def _named_as_its_block(metal: str, block: str, variable: str) -> str:
    """SPIRV-Cross numbers the variable, and the number changes with every edit."""
    name = "uniforms" if _LOOSE_UNIFORMS.fullmatch(block) else block
    metal = re.sub(rf"\b(struct|device|constant) {block}\b(?=[&*\n])", rf"\1 {name}_block", metal)
    return re.sub(rf"(?<![\w.]){variable}\b", name, metal)
