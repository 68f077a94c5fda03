"""Protects, before optimisation, the loops that lanes may leave just after a SIMD function.

    for (...) { if (c) { s = simd_sum(x); break; } }

Only the lanes of one iteration take part in that sum, but LLVM sees it as coming after the loop, which it
may then unroll, rotate or delete. Two calls that it can neither copy nor remove keep the loop whole, and
their positions tell lowering (`keep_in_loops.py`) where its source starts and ends.
"""

import re
from collections.abc import Callable
from functools import cache

LOOP_START, LOOP_END = "__ts_loop_start", "__ts_loop_end"

_NAME = r'(?:"[^"]*"|[-\w$.]+)'
_BODY = re.compile(r"^(define .*\n)((?:.*\n)*?)(?=\}$)", re.MULTILINE)
_LABEL = re.compile(rf"^(?={_NAME}:)", re.MULTILINE)
_TARGET = re.compile(rf"label %({_NAME})")
_CALLEE = re.compile(rf"\bcall [^@\n]*(@{_NAME})\(")
_SPAN = re.compile(r"^(!\d+) = distinct !\{\1, (!\d+), (!\d+)", re.MULTILINE)
_ACROSS_LANES = ("@__ts_shuffle", "@__ts_reduce", "@__ts_ballot", "@__ts_matrix")


def _leaves_early(targets: list[list[int]], loop: range, starts: list[int]) -> bool:
    """Whether a path from one of these blocks leaves the loop other than by the test at its end."""
    seen, pending = set(starts), list(starts)
    while pending:
        following = targets[pending.pop()]
        if loop.start not in following:
            if any(target not in loop for target in following):
                return True
            pending += set(following) - seen
            seen.update(following)
    return False


def _pin(body: str, spans: dict[str, tuple[str, str]], crosses_lanes: Callable[[str], bool]) -> str:
    """Clang writes blocks in the source's order, so a loop runs from its header to its last back edge."""
    blocks = _LABEL.split(body)
    numbers = {block.partition(":")[0]: number for number, block in enumerate(blocks)}
    targets = [[numbers[label] for label in _TARGET.findall(block) if label in numbers] for block in blocks]
    loops = {}
    for number, block in enumerate(blocks):
        if (
            (mark := re.search(r"!llvm\.loop (!\d+)", block))
            and mark[1] in spans
            and min(targets[number]) <= number
        ):
            loops[min(targets[number])] = number, spans[mark[1]]
    for header, (last, (start, end)) in loops.items():
        loop = range(header, last + 1)
        callers = [number for number in loop if any(map(crosses_lanes, _CALLEE.findall(blocks[number])))]
        if _leaves_early(targets, loop, callers):
            calls = f"  call void @{LOOP_START}(), !dbg {start}\n  call void @{LOOP_END}(), !dbg {end}\n"
            blocks[header] = blocks[header].replace("\n", f"\n{calls}", 1)
    return "".join(blocks)


def pin_loops(module: str, reachable: Callable[[set[str]], set[str]]) -> str:
    """`module` is unoptimised IR, and `reachable` gives all that some symbols use, directly or not."""
    spans = {name: (start, end) for name, start, end in _SPAN.findall(module)}

    @cache
    def crosses_lanes(callee: str) -> bool:
        return any(symbol.startswith(_ACROSS_LANES) for symbol in reachable({callee}))

    def function(match: re.Match[str]) -> str:
        return match[1] + (_pin(match[2], spans, crosses_lanes) if "!llvm.loop" in match[2] else match[2])

    attributes = "noduplicate nounwind memory(inaccessiblemem: readwrite)"
    declarations = "".join(f"declare void @{name}() {attributes}\n" for name in (LOOP_START, LOOP_END))
    return f"{_BODY.sub(function, module)}\n{declarations}"
