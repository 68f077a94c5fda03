"""The keys of a scenario file. Each model is one mapping; readers go down into the keys typed `Nested`."""

from collections.abc import Callable
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, Field, ValidationInfo, model_validator

from scenarios.expressions import Scope
from scenarios.values import to_count, to_flag, to_text
from tilesim_yaml import Node, parse_choice


def _in_scope(convert: Callable[[object, Scope], object]) -> BeforeValidator:
    def validate(written: object, info: ValidationInfo) -> object:
        return convert(written, info.context or {})

    return BeforeValidator(validate)


def _choice(*choices: str, metal_prefix: str = "") -> BeforeValidator:
    return _in_scope(lambda written, scope: parse_choice(to_text(written, scope), choices, metal_prefix))


def _dimensions(written: object) -> object:
    sizes = written.tolist() if isinstance(written, np.ndarray) else written
    sizes = sizes if isinstance(sizes, list) else [sizes]
    if any(isinstance(size, str) and size.count("(") != size.count(")") for size in sizes):
        raise ValueError("inside [], put quotes round an expression with a comma")
    if not 1 <= len(sizes) <= 3:
        raise ValueError(f"expected one to three dimensions, not {len(sizes)}")
    return [*sizes, 1, 1][:3]


Nested = Any
Text = Annotated[str, _in_scope(to_text)]
Flag = Annotated[bool, _in_scope(to_flag)]
Count = Annotated[int, _in_scope(to_count)]
Dimensions = Annotated[tuple[Count, Count, Count], BeforeValidator(_dimensions)]

MAX_FRAMES = 10_000


class ScenarioKeys(BaseModel):
    name: Text | None = None
    params: Nested = None
    shaders: Nested
    compile: Nested = None
    frames: Annotated[Count, Field(ge=1, le=MAX_FRAMES)] = 1
    caches: Annotated[str, _choice("warm", "cold")] = "warm"
    buffers: Nested = None
    command_buffers: Nested


class CompileKeys(BaseModel):
    include_dirs: Nested = None
    defines: Nested = None
    fast_math: Flag = True


class BufferKeys(BaseModel):
    type: Text | None = None
    count: Count | None = None
    fill: Nested = None
    values: Nested = None
    file: Text | None = None
    output: Flag = False

    @model_validator(mode="after")
    def _check_one_source(self) -> Self:
        given = [key for key in ("fill", "values", "file") if getattr(self, key) is not None]
        if len(given) > 1:
            raise ValueError(f"give only one of {' and '.join(given)}")
        return self


class Repeatable(BaseModel):
    """These two are read before the rest, which may use the counter."""

    repeat: Nested = None
    counter: Nested = Field(None, alias="as")


class CommandBufferKeys(Repeatable):
    label: Text | None = None
    encoders: Nested


class EncoderGroupKeys(Repeatable):
    encoders: Nested


class ComputeEncoderKeys(Repeatable):
    compute: Text = "compute"
    dispatch_type: Annotated[str, _choice("serial", "concurrent", metal_prefix="MTLDispatchType")] = "serial"
    dispatches: Nested


class DispatchGroupKeys(Repeatable):
    dispatches: Nested


class BarrierKeys(BaseModel):
    barrier: Annotated[str, _choice("buffers", metal_prefix="MTLBarrierScope")]


class DispatchKeys(Repeatable):
    function: Text
    label: Text | None = None
    threads: Dimensions | None = None
    threadgroups: Dimensions | None = None
    threadgroup: Dimensions
    constants: Nested = None
    bind: Nested = None

    @model_validator(mode="after")
    def _check_one_grid(self) -> Self:
        if (self.threads is None) == (self.threadgroups is None):
            raise ValueError("give the grid's size as either threads or threadgroups")
        return self


class BufferSliceKeys(BaseModel):
    buffer: Nested
    offset: Count = 0


def keys_of(*models: type[BaseModel]) -> list[str]:
    return list({info.alias or name: None for model in models for name, info in model.model_fields.items()})


def refuse_unsupported(node: Node, **what_by_key: str) -> None:
    """Name the parts of Metal that a scenario may describe, and that are not simulated."""
    for key, child in node.entries().items():
        if key in what_by_key:
            raise child.error(
                f"{what_by_key[key]} are not supported: only compute work on buffers is simulated"
            )
