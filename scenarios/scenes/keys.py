"""The keys under a scenario's `scenes` and `cameras`, and those that a scene's draw adds."""

from typing import Annotated, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from scenarios.files.fields import (
    Count,
    Flag,
    Keys,
    Nested,
    Real,
    Text,
    Triple,
    VertexFormat,
    choice,
    several,
)
from scenarios.scenes.model import ALPHA_MODES
from scenarios.scenes.shapes import SHAPE_NAMES


def _rows(written: object) -> object:
    """A flat list is one row, and not a row for each of its numbers."""
    items = written.tolist() if isinstance(written, np.ndarray) else written
    is_flat = isinstance(items, list) and not any(isinstance(item, list | np.ndarray) for item in items)
    return [items] if is_flat and items else items


_SHAPE_KEYS = {"name", "size", "segments", "uv_scale"}

Positive = Annotated[Real, Field(gt=0)]


class MaterialKeys(Keys):
    base_color: Annotated[tuple[Real, ...], several(4, last=1)] | None = None
    metallic: Real | None = None
    roughness: Real | None = None
    emissive: Triple | None = None
    specular: Triple | None = None
    shininess: Real | None = None
    alpha_mode: Annotated[str, choice(*ALPHA_MODES)] | None = None
    alpha_cutoff: Real | None = None
    double_sided: Flag | None = None
    base_color_texture: Text | None = None
    metallic_roughness_texture: Text | None = None
    normal_texture: Text | None = None
    occlusion_texture: Text | None = None
    emissive_texture: Text | None = None
    specular_texture: Text | None = None


class PartKeys(Keys):
    file: Text | None = None
    shape: Annotated[str, choice(*SHAPE_NAMES)] | None = None
    name: Text | None = None
    size: Annotated[tuple[Positive, ...], several(3)] = (1, 1, 1)
    segments: Count | None = None
    uv_scale: Annotated[tuple[Real, ...], several(2)] = (1, 1)
    material: Nested = None
    materials: Nested = None
    scale: Triple = (1, 1, 1)
    rotate: Triple = (0, 0, 0)
    translate: Triple = (0, 0, 0)
    grid: Annotated[tuple[Count, ...], several(3)] = (1, 1, 1)
    spacing: Triple = (1, 1, 1)
    positions: Annotated[list[Triple], BeforeValidator(_rows)] = Field([(0, 0, 0)])

    @model_validator(mode="after")
    def _check_one_source(self) -> Self:
        if (self.file is None) == (self.shape is None):
            raise ValueError("give either a file or a shape")
        if self.file is not None and (given := self.model_fields_set & _SHAPE_KEYS):
            raise ValueError(f"{min(given)} is for a shape, not for a file")
        return self


class CameraKeys(Keys):
    scene: Text | None = None
    select: Text = "fit"
    position: Triple | None = None
    target: Triple = (0, 0, 0)
    direction: Triple | None = None
    up: Triple = (0, 1, 0)
    projection: Annotated[str, choice("perspective", "orthographic")] = "perspective"
    fov: Annotated[Positive, Field(lt=180)] = 40
    height: Positive = 2
    aspect: Positive = 16 / 9
    near: Real | None = None
    far: Positive | None = None
    handedness: Annotated[str, choice("right", "left")] = "right"
    reverse_depth: Flag = False

    @model_validator(mode="after")
    def _check_placed_once(self) -> Self:
        if (self.scene is None) == (self.position is None):
            raise ValueError("give either a position, or a scene to look at")
        given = self.model_fields_set
        for key, is_idle, reason in (
            ("select", self.scene is None, "needs a scene"),
            ("target", self.scene is not None or "direction" in given, "needs a position, and no direction"),
            ("height", self.projection == "perspective", "needs `projection: orthographic`"),
            ("fov", self.projection == "orthographic", "is not for an orthographic camera"),
        ):
            if key in given and is_idle:
                raise ValueError(f"{key} {reason}")
        return self


class MeshAttributeKeys(Keys):
    value: Text
    format: VertexFormat | None = None
    buffer: Count = 0
    offset: Count | None = None
    stride: Count | None = None
    when: Text | None = None


class ElementsKeys(Keys):
    type: Text
    elements: Nested
