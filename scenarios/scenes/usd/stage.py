"""A stage's visible surfaces and its cameras, at its first time code, with y up."""

import math
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Gf, Usd, UsdGeom, UsdLux, UsdSkel, UsdUtils

from scenarios.files.data_files import check_data_file
from scenarios.limits import Limit
from scenarios.scenes import transforms
from scenarios.scenes.model import Placement, Scene, Viewpoint
from scenarios.scenes.transforms import Floats
from scenarios.scenes.usd.reading import Reading, matrices, naming
from scenarios.scenes.usd.surfaces import Surfaces

# Unlike USD's default, this also takes what is below an `over`, where prototypes are often kept.
_PRESENT = Usd.TraverseInstanceProxies(Usd.PrimIsActive & Usd.PrimHasDefiningSpecifier & ~Usd.PrimIsAbstract)
_UNSEEN_PURPOSES = (UsdGeom.Tokens.guide, UsdGeom.Tokens.proxy)


def load_usd(path: Path) -> Scene:
    """Raises ValueError or OSError."""
    check_data_file(path)
    if path.suffix.lower() == ".usdz":
        _check_package(path)
    printed = UsdUtils.CoalescingDiagnosticDelegate()  # while it lives, USD prints no warnings
    with naming("it cannot be opened as USD"):
        stage = Usd.Stage.Open(str(path.absolute()))
    with naming("its stage"):
        start, end = stage.GetStartTimeCode(), stage.GetEndTimeCode()
        time = Usd.TimeCode(start) if stage.HasAuthoredTimeCodeRange() else Usd.TimeCode.EarliestTime()
        reading = Reading(path, time, {"animations": None} if end > start else {})
        walk = _Walk(reading, _to_our_world(stage))
    walk.visit(stage.GetPseudoRoot())
    notes = [str(error).strip() for error in stage.GetCompositionErrors()]
    del printed
    if not walk.placements:
        causes = [*notes[:1], *(f"not applied: {each}" for each in reading.not_applied)]
        raise ValueError("; ".join(["its stage has nothing to draw", *causes]))
    notes += [f"not applied: {', '.join(reading.not_applied)}"] * bool(reading.not_applied)
    return Scene(tuple(walk.placements), tuple(walk.viewpoints), tuple(f"{path}: {note}" for note in notes))


def _check_package(path: Path) -> None:
    """USD does not look at the checksums, and damage can crash it."""
    try:
        with zipfile.ZipFile(path) as package:
            if any(entry.compress_type != zipfile.ZIP_STORED for entry in package.infolist()):
                raise ValueError("its files are compressed, which USDZ forbids. Unzip it, and give its stage")
            if (name := package.testzip()) is not None:
                raise ValueError(f"{name}, within it, does not match its checksum")
    except (zipfile.BadZipFile, EOFError, RuntimeError) as error:
        raise ValueError(f"it is cut short, or is no USDZ package ({error})") from None


def _to_our_world(stage: Any) -> Floats:
    """In metres, as glTF is, if the stage says what its unit is."""
    unit_m = UsdGeom.GetStageMetersPerUnit(stage) if UsdGeom.StageHasAuthoredMetersPerUnit(stage) else 1
    if not 0 < unit_m < math.inf:
        raise ValueError(f"its metersPerUnit is {unit_m}")
    axes = np.eye(4)
    if UsdGeom.GetStageUpAxis(stage) == UsdGeom.Tokens.z:
        axes[1:3, 1:3] = [[0, 1], [-1, 0]]
    return axes @ transforms.scaling([unit_m] * 3)


class _Walk:
    def __init__(self, reading: Reading, top: Floats) -> None:
        self._reading = reading
        self._top = top
        self._surfaces = Surfaces(reading)
        self._skeletons = UsdSkel.Cache()
        self._posed: dict[Any, tuple[Any, Any]] = {}  # by prim, its skeleton's query and its own
        self._instance_count = 0
        self.placements: list[Placement] = []
        self.viewpoints: list[Viewpoint] = []

    def visit(self, root: Any) -> None:
        # A prim, the matrices of its parent's copies, and the instancers that it is within.
        pending: list[tuple[Any, Floats, tuple[Any, ...]]] = [(root, self._top[None], ())]
        while pending:
            prim, models, within = pending.pop()
            with naming(prim.GetPath()):
                if self._is_hidden(prim):
                    continue
                if xformable := UsdGeom.Xformable(prim):
                    parents = self._top[None] if xformable.GetResetXformStack() and not within else models
                    models = parents @ matrices(xformable.GetLocalTransformation(self._reading.time))
                if not prim.IsA(UsdGeom.PointInstancer):
                    self._place(prim, models)
                    below = [(child, models, within) for child in prim.GetFilteredChildren(_PRESENT)]
                elif prim in within:
                    raise ValueError("it is within one of its own prototypes")
                else:
                    below = [(*each, (*within, prim)) for each in self._prototypes(prim, models)]
                pending += reversed(below)

    def _is_hidden(self, prim: Any) -> bool:
        imageable = UsdGeom.Imageable(prim)
        return bool(imageable) and (
            imageable.GetVisibilityAttr().Get(self._reading.time) == UsdGeom.Tokens.invisible
            or imageable.GetPurposeAttr().Get() in _UNSEEN_PURPOSES
        )

    def _place(self, prim: Any, models: Floats) -> None:
        if prim.IsA(UsdGeom.Camera):
            camera = UsdGeom.Camera(prim).GetCamera(self._reading.time)
            self.viewpoints.append(_viewpoint(prim.GetName(), camera, models[0]))
        elif prim.HasAPI(UsdLux.LightAPI) and not prim.IsA(UsdGeom.Gprim):
            self._reading.not_applied["lights"] = None
        elif prim.IsA(UsdSkel.Root):
            self._skeletons.Populate(UsdSkel.Root(prim), _PRESENT)
            for binding in self._skeletons.ComputeSkelBindings(UsdSkel.Root(prim), _PRESENT):
                skeleton = self._skeletons.GetSkelQuery(binding.GetSkeleton())
                self._posed |= {each.GetPrim(): (skeleton, each) for each in binding.GetSkinningTargets()}
        elif prim.IsA(UsdGeom.Gprim):
            for placement in self._surfaces.placements(prim, self._posed.get(prim)):
                self._instance_count += len(models)
                _check_instances(self._instance_count)
                self.placements.append(replace(placement, models=models @ placement.models))

    def _prototypes(self, prim: Any, models: Floats) -> list[tuple[Any, Floats]]:
        instancer, time = UsdGeom.PointInstancer(prim), self._reading.time
        targets = instancer.GetPrototypesRel().GetTargets()
        choices = np.array(instancer.GetProtoIndicesAttr().Get(time) or [], int)
        if not len(choices):
            return []
        _check_instances(len(choices) * len(models))
        given = instancer.ComputeInstanceTransformsAtTime(
            time, time, UsdGeom.PointInstancer.ExcludeProtoXform, UsdGeom.PointInstancer.IgnoreMask
        )
        if len(given) != len(choices):
            raise ValueError("its protoIndices do not agree with its prototypes, or with its positions")
        placed, is_shown = matrices(given), np.array(instancer.ComputeMaskAtTime(time) or True)
        found = []
        for index, target in enumerate(targets):
            if len(own := placed[is_shown & (choices == index)]):
                if not (prototype := prim.GetStage().GetPrimAtPath(target)):
                    raise ValueError(f"its prototype {target} is missing")
                found.append((prototype, (models[:, None] @ own).reshape(-1, 4, 4)))
        return found


def _check_instances(count: int) -> None:
    if count > Limit.SCENE_INSTANCES.most:
        raise ValueError(f"more than {Limit.SCENE_INSTANCES}")


def _viewpoint(name: str, camera: Any, world: Floats) -> Viewpoint:
    pose = transforms.looking(world[:3, 3], -world[:3, 2], world[:3, 1])
    scale = float(np.linalg.norm(world[:3, 2]))
    near, far = camera.clippingRange.min * scale, camera.clippingRange.max * scale
    if not (far > near and camera.verticalAperture > 0 and camera.focalLength > 0):
        raise ValueError("it sees nothing")
    if camera.projection == Gf.Camera.Orthographic:
        return Viewpoint(
            name, pose, None, camera.verticalAperture * Gf.Camera.APERTURE_UNIT * scale, near, far
        )
    return Viewpoint(name, pose, math.radians(camera.GetFieldOfView(Gf.Camera.FOVVertical)), 0, near, far)
