"""A Program as text, for tests and for debugging."""

from itertools import groupby

from sim.compiler.program import REGION_SHIFT, Operation, Program, region_pointer


def _constant(program: Program, value: int, bits: int) -> str:
    region = value >> REGION_SHIFT
    if bits == 64 and 0 < region < len(program.regions):
        offset = value - region_pointer(region)
        return f"&{program.regions[region].name}" + (f"{offset:+}" if offset else "")
    return str(value) if value < 1024 else hex(value)


def _line(operation: Operation, constants: dict[int, str]) -> str:
    results = ", ".join(f"r{register}" for register in operation.results)
    sources = ", ".join(constants.get(register, f"r{register}") for register in operation.sources)
    named = zip(operation.opcode.shape.immediates, operation.immediates, strict=True)
    words = [
        results and f"{results} =",
        operation.opcode.name.lower(),
        sources,
        *(f"{a}={b}" for a, b in named),
    ]
    runs = ((len(list(run)), member.name) for member, run in groupby(operation.cost))
    cost = " ".join(name if count == 1 else f"{count}*{name}" for count, name in runs) or "free"
    text = " ".join(filter(None, words))
    return f"  {text:<88} ; {cost}, {operation.live_half_registers} live, {operation.location}"


def listing(program: Program) -> str:
    constants = {register: _constant(program, value, bits) for register, value, bits in program.constants}
    lines = []
    for number, block in enumerate(program.blocks):
        lines += [f"block {number}:", *(_line(operation, constants) for operation in block)]
    return "\n".join(lines)
