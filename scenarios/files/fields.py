"""The types of a scenario's single values. Each applies parameters, and takes any spelling of a choice."""

import functools
import math
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from enum import Enum
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, ValidationInfo

from scenarios.files.expressions import Scope
from scenarios.files.values import to_count, to_flag, to_integer, to_number, to_text
from scenarios.model import formats, metal, state
from scenarios.model.scenario import Color as Rgba
from scenarios.scalars import parse_choice

Convert = Callable[[object, Scope], Any]

LARGEST_FLOAT = 3.4028235e38  # FLT_MAX, as it is printed
_VERTEX_SCALARS = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "half": "f2",
    "float": "f4",
}
VERTEX_FORMATS = {
    f"{scalar}{count if count > 1 else ''}{suffix}": state.VertexFormat(dtype, count, bool(suffix))
    for scalar, dtype in _VERTEX_SCALARS.items()
    for count in (1, 2, 3, 4)
    for suffix in (("", "Normalized") if scalar.endswith(("char", "short")) else ("",))
}
_TEN_BITS = formats.FORMATS["rgb10a2Unorm"]
_PACKED_VERTEX_FORMATS = {
    name: replace(VERTEX_FORMATS[stored], packing=packing)
    for name, stored, packing in (
        ("uint1010102Normalized", "uint", _TEN_BITS),
        ("int1010102Normalized", "uint", replace(_TEN_BITS, encoding=formats.Encoding.SNORM)),
        ("floatRG11B10", "uint", formats.FORMATS["rg11b10Float"]),
        ("floatRGB9E5", "uint", formats.FORMATS["rgb9e5Float"]),
        ("uchar4Normalized_bgra", "uchar4", formats.FORMATS["bgra8Unorm"]),
    )
}


class Keys(BaseModel):
    """One mapping of a scenario file."""

    # Building every validator would take longer than reading a scenario, which uses few of them.
    model_config = ConfigDict(defer_build=True)


def metal_name(member: Enum) -> str:
    """As messages and the manual spell it: `dontCare`, `2dArray`."""
    return re.sub("_(.)", lambda match: match[1].upper(), member.name.lower().removeprefix("type_"))


def one_of(options: Mapping[str, object], prefix: str = "") -> Convert:
    names = tuple(options)
    return lambda written, scope: options[parse_choice(to_text(written, scope), names, prefix)]


def member_of(kind: type[Enum], prefix: str) -> Convert:
    return one_of({metal_name(member): member for member in kind.__members__.values()}, prefix)


def in_scope(convert: Convert) -> PlainValidator:
    def validate(written: object, info: ValidationInfo) -> object:
        return convert(written, info.context or {})

    return PlainValidator(validate)


def choice(*names: str, prefix: str = "") -> PlainValidator:
    return in_scope(one_of({name: name for name in names}, prefix))


def to_real(written: object, scope: Scope) -> float:
    number = float(to_number(written, scope))
    if not math.isfinite(number):
        raise ValueError(f"expected a finite number, not {number}")
    if abs(number) > LARGEST_FLOAT:
        raise ValueError(f"{number:g} is too large for a float")
    return number


def to_color(written: object, scope: Scope) -> Rgba:
    """One number is every channel. Those left out of a list are zero, but for an alpha of one."""
    given = [float(to_number(item, scope)) for item in _as_list(written)]
    if not 1 <= len(given) <= 4:
        raise ValueError(f"expected a number, or one to four channels, not {len(given)}")
    is_list = isinstance(written, list | np.ndarray)
    red, green, blue, alpha = [*given, *(0.0, 0.0, 0.0, 1.0)[len(given) :]] if is_list else given * 4
    return red, green, blue, alpha


def _checked(convert: Convert) -> BeforeValidator:
    """Unlike `in_scope`, this leaves pydantic to check bounds afterwards."""
    return BeforeValidator(in_scope(convert).func)


def _enum(kind: type[Enum], prefix: str = "") -> PlainValidator:
    return in_scope(member_of(kind, prefix or f"MTL{kind.__name__}"))


def _as_list(written: object) -> list[Any]:
    items = written.tolist() if isinstance(written, np.ndarray) else written
    items = items if isinstance(items, list) else [items]
    if any(isinstance(item, str) and item.count("(") != item.count(")") for item in items):
        raise ValueError("inside [], put quotes round an expression with a comma")
    return items


def _three(missing: int) -> BeforeValidator:
    def pad(written: object) -> object:
        sizes = _as_list(written)
        if not 1 <= len(sizes) <= 3:
            raise ValueError(f"expected one to three dimensions, not {len(sizes)}")
        return [*sizes, missing, missing][:3]

    return BeforeValidator(pad)


def _numbers(convert: Convert, form: str, *lengths: int) -> PlainValidator:
    def to_numbers(written: object, scope: Scope) -> tuple[Any, ...]:
        items = _as_list(written)
        if len(items) not in lengths:
            raise ValueError(f"expected {form}")
        return tuple(convert(item, scope) for item in items)

    return in_scope(to_numbers)


def _flags(convert: Convert, none: object) -> PlainValidator:
    return in_scope(
        lambda written, scope: functools.reduce(
            operator.or_, (convert(item, scope) for item in _as_list(written)), none
        )
    )


_texture_type = member_of(metal.TextureType, "MTLTextureType")
_named_mask = one_of({"none": 0, "red": 1, "green": 2, "blue": 4, "alpha": 8, "all": 15}, "MTLColorWriteMask")


def _to_texture_type(written: object, scope: Scope) -> object:
    # Swift spells them `type2D` and `typeCube`.
    return _texture_type(re.sub(r"(?i)^\.?type", "", to_text(written, scope)), {})


def _to_write_mask(written: object, scope: Scope) -> object:
    letters = to_text(written, scope).lower()
    if re.fullmatch("[rgba]+", letters):
        return sum(1 << "rgba".index(letter) for letter in set(letters))
    return _named_mask(written, scope)


_swizzle = member_of(metal.TextureSwizzle, "MTLTextureSwizzle")

Nested = Any
Text = Annotated[str, _checked(to_text)]
Flag = Annotated[bool, _checked(to_flag)]
Count = Annotated[int, _checked(to_count)]
Positive = Annotated[Count, Field(ge=1)]
Byte = Annotated[Count, Field(le=255)]
Integer = Annotated[int, _checked(to_integer)]
Real = Annotated[float, _checked(to_real)]
Color = Annotated[Rgba, in_scope(to_color)]
Dimensions = Annotated[tuple[Count, Count, Count], _three(1)]
Origin = Annotated[tuple[Count, Count, Count], _three(0)]
Viewport = Annotated[
    tuple[float, ...], _numbers(to_real, "[x, y, width, height], then near and far or not", 4, 6)
]
Scissor = Annotated[tuple[int, ...], _numbers(to_count, "[x, y, width, height]", 4)]
Swizzle = Annotated[tuple[metal.TextureSwizzle, ...], _numbers(_swizzle, "[red, green, blue, alpha]", 4)]
DepthBias = Annotated[tuple[float, ...], _numbers(to_real, "[constant, slope scale, clamp]", 1, 2, 3)]

PixelFormat = Annotated[formats.PixelFormat, in_scope(one_of(formats.FORMATS, "MTLPixelFormat"))]
_VERTEX_PREFIX = "MTLVertexFormat|MTLAttributeFormat"
VertexFormat = Annotated[state.VertexFormat, in_scope(one_of(VERTEX_FORMATS, _VERTEX_PREFIX))]
FetchedFormat = Annotated[
    state.VertexFormat, in_scope(one_of(VERTEX_FORMATS | _PACKED_VERTEX_FORMATS, _VERTEX_PREFIX))
]
IndexBytes = Annotated[
    int, in_scope(one_of({"uint16": 2, "uint32": 4, "ushort": 2, "uint": 4}, "MTLIndexType"))
]
IsTracked = Annotated[
    bool, in_scope(one_of({"tracked": True, "untracked": False}, "MTLResource|MTLHazardTrackingMode"))
]
RenderStage = Annotated[str, choice("vertex", "fragment", prefix="MTLRenderStage")]
BarrierScopes = Annotated[int, _flags(one_of({"buffers": 1, "textures": 2}, "MTLBarrierScope"), 0)]
WriteMask = Annotated[int, _flags(_to_write_mask, 0)]
TextureUsage = Annotated[
    metal.TextureUsage, _flags(member_of(metal.TextureUsage, "MTLTextureUsage"), metal.TextureUsage.UNKNOWN)
]
TextureType = Annotated[metal.TextureType, in_scope(_to_texture_type)]
StorageMode = Annotated[metal.StorageMode, _enum(metal.StorageMode, "MTLResource|MTLStorageMode")]
CompareFunction = Annotated[metal.CompareFunction, _enum(metal.CompareFunction)]
Filter = Annotated[metal.Filter, _enum(metal.Filter, "MTLSamplerMinMagFilter")]
MipFilter = Annotated[metal.MipFilter, _enum(metal.MipFilter, "MTLSamplerMipFilter")]
AddressMode = Annotated[metal.AddressMode, _enum(metal.AddressMode, "MTLSamplerAddressMode")]
BorderColor = Annotated[metal.BorderColor, _enum(metal.BorderColor, "MTLSamplerBorderColor")]
PrimitiveType = Annotated[metal.PrimitiveType, _enum(metal.PrimitiveType)]
CullMode = Annotated[metal.CullMode, _enum(metal.CullMode)]
Winding = Annotated[metal.Winding, _enum(metal.Winding)]
PartitionMode = Annotated[metal.PartitionMode, _enum(metal.PartitionMode, "MTLTessellationPartitionMode")]
DepthClipMode = Annotated[metal.DepthClipMode, _enum(metal.DepthClipMode)]
StepFunction = Annotated[
    metal.StepFunction, _enum(metal.StepFunction, "MTLVertexStepFunction|MTLStepFunction")
]
BlendFactor = Annotated[metal.BlendFactor, _enum(metal.BlendFactor)]
BlendOperation = Annotated[metal.BlendOperation, _enum(metal.BlendOperation)]
StencilOperation = Annotated[metal.StencilOperation, _enum(metal.StencilOperation)]
LoadAction = Annotated[metal.LoadAction, _enum(metal.LoadAction)]
StoreAction = Annotated[metal.StoreAction, _enum(metal.StoreAction)]
DepthResolveFilter = Annotated[
    metal.ResolveFilter,
    in_scope(
        one_of(
            {name: metal.ResolveFilter[name.upper()] for name in ("sample0", "min", "max")},
            "MTLMultisampleDepthResolveFilter",
        )
    ),
]
StencilResolveFilter = Annotated[
    metal.ResolveFilter,
    in_scope(
        one_of(
            {
                "sample0": metal.ResolveFilter.SAMPLE0,
                "depthResolvedSample": metal.ResolveFilter.DEPTH_RESOLVED_SAMPLE,
            },
            "MTLMultisampleStencilResolveFilter",
        )
    ),
]


def several(count: int, last: int | None = None) -> BeforeValidator:
    """One number stands for all, but for a `last` that may be left out."""

    def listed(written: object) -> object:
        items = written.tolist() if isinstance(written, np.ndarray) else written
        items = items if isinstance(items, list) else [items] * (count - (last is not None))
        items = [*items, last] if last is not None and len(items) == count - 1 else items
        if len(items) != count:
            raise ValueError(f"expected {count} numbers, not {len(items)}")
        return items

    return BeforeValidator(listed)


Triple = Annotated[tuple[Real, ...], several(3)]
