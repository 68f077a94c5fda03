"""Damaged shaders and IR are refused or read, and never crash. TILESIM_TEST_SEEDS runs more of them."""

import contextlib
import os
import random
import re
from pathlib import Path

import pytest

import scenarios
from sim.compiler.frontend import Library, ir_parser, library
from sim.compiler.frontend.diagnostics import SourceError
from sim.compiler.frontend.module import Module
from sim.compiler.frontend.preprocess import preprocess
from sim.compiler.frontend.rewrite import Rewritten
from sim.compiler.lowering import lower
from sim.errors import SimulationError

ROUNDS = int(os.environ.get("TILESIM_TEST_SEEDS", 1))
EXAMPLES = Path(scenarios.__file__).with_name("examples")
SHADERS = sorted(EXAMPLES.glob("*.metal"))
METAL_WORDS = re.findall(
    r"\S+",
    "[[ ]] ( ) { } [ ] < > , ; :: = & * . # ' \" kernel vertex fragment device constant threadgroup thread "
    "template struct namespace typedef using operator host_name function_constant stage_in stitchable "
    "is_function_constant_defined sampler constexpr 1.0h 0x 1e",
)


def damaged(text, chance, extra_words=()):
    """With a few words dropped, swapped, repeated or replaced, or cut short."""
    pieces = re.findall(r"\s*(?:[\w%@.]+|\S)", text)
    for _ in range(chance.randint(1, 3)):
        at, other = chance.randrange(len(pieces)), chance.choice(pieces)
        word = f" {chance.choice(extra_words)} " if extra_words else other
        pieces[at] = chance.choice(["", other, word, word + pieces[at], pieces[at] * 2])
    return "".join(pieces[: chance.randrange(len(pieces))] if chance.random() < 0.15 else pieces)


@pytest.mark.parametrize("shader", SHADERS, ids=lambda path: path.stem)
def test_the_rewriter_takes_any_words(shader):
    text = preprocess(shader, EXAMPLES, (), {}).text
    rewritten = 0
    for seed in range(10 * ROUNDS):
        with contextlib.suppress(SourceError):
            source = Rewritten(damaged(text, random.Random(seed), METAL_WORDS))
            every_line = set(source.tokens.places)
            rewritten += all(
                source.write(entry.name, {}, every_line, every_line, True) for entry in source.entries
            )
    assert rewritten


@pytest.mark.parametrize("seed", range(8 * ROUNDS))
def test_a_damaged_shader_compiles_or_is_refused_with_its_line(tmp_path, seed):
    chance = random.Random(seed)
    (tmp_path / "damaged.metal").write_text(damaged(chance.choice(SHADERS).read_text(), chance, METAL_WORDS))
    try:
        shaders = Library([Path("damaged.metal")], tmp_path, [EXAMPLES])
        programs = [lower(*shaders.function(name)) for name in shaders.function_names[:1]]
    except SimulationError as error:
        message = str(error)
    else:
        assert all(program.operations for program in programs)
        return
    assert re.match(r"\S+\.(metal|h):\d+: ", message)


@pytest.mark.parametrize("shader", ["histogram", "forward_shadow"])
def test_the_ir_parser_takes_any_words(monkeypatch, tmp_path, shader):
    calls = []
    monkeypatch.setenv("TILESIM_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(library, "parse_function", lambda *arguments: calls.append(arguments))
    shaders = Library([EXAMPLES / f"{shader}.metal"], EXAMPLES)
    shaders.function(shaders.function_names[-1])
    [(module, *rest)] = calls
    body = module.functions[ir_parser.WRAPPER].body
    refused = 0
    for seed in range(60 * ROUNDS):
        try:
            text = module.text.replace(body, damaged(body, random.Random(seed)) + "\n")
            ir_parser.parse_function(Module(text), *rest)
        except SourceError:
            refused += 1
    assert 0 < refused < 60 * ROUNDS
