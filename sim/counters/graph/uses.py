"""An encoder's consuming and producing actions: one use for each attachment, and each part that it binds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from scenarios.files.fields import metal_name
from scenarios.model.formats import FORMATS
from sim.counters.graph.spans import WHOLE, Span, reaches_of
from sim.trace import EncoderTrace, Stage, StageKind
from sim.workload.attachments import STORES, by_role
from sim.workload.model import Encoder, Workload
from sim.workload.passes import RenderPass
from sim.workload.schedule import Access
from sim.workload.textures import Texture, TextureView

_DEPTH, _STENCIL = 0b01, 0b10  # the planes of an image; colour is in the first


@dataclass(frozen=True, eq=False)
class Use:
    resource: int
    stage: int  # 1 is a render pass's fragment stage
    role: str | None  # of an attachment
    consuming: str | None
    producing: str | None
    levels: range
    slices: range
    format: str | None
    parts: int  # a bit for each plane of each slice of each level; a buffer is one part
    read_span: Span = WHOLE
    written_span: Span = WHOLE

    @property
    def reads(self) -> bool:
        return self.consuming in ("load", "read")

    @property
    def writes(self) -> bool:
        return self.producing in ("store", "write")

    @property
    def replaces(self) -> bool:
        """Of a shader or a blit it is not known whether it writes every byte."""
        return self.producing == "store"


def texture_of(workload: Workload, resource: int) -> Texture | None:
    index = resource - len(workload.buffers)
    return workload.textures[index] if index >= 0 else None


def traced_stages(traced: EncoderTrace, stage: int) -> list[Stage]:
    return [each for each in traced.stages if (each.trace.kind is StageKind.FRAGMENT) == (stage == 1)]


def uses_of(
    workload: Workload,
    encoder: Encoder,
    accesses: Sequence[Sequence[Access]],
    traced: EncoderTrace,
    shared_buffers: set[int],
) -> list[Use]:
    """Only of `shared_buffers` is it worked out which bytes were reached."""
    uses = list(_attachments(workload, encoder)) if isinstance(encoder, RenderPass) else []
    attached = {(use.stage, use.resource, use.levels, use.slices) for use in uses}
    bound: dict[tuple[int, int, range, range, str | None], list[Access]] = defaultdict(list)
    for stage, own in enumerate(accesses):
        for access in own:
            if (key := (stage, access.resource, access.levels, access.slices)) not in attached:
                bound[*key, access.format].append(access)
    reaches = [reaches_of(traced_stages(traced, stage), shared_buffers) for stage in range(len(accesses))]
    for (stage, resource, levels, slices, view_format), alike in bound.items():
        spans = (WHOLE, WHOLE)
        if resource in reaches[stage]:
            spans = reaches[stage][resource].spans(len({access.offset_bytes for access in alike}))
        planes = _DEPTH if view_format is None else _planes(view_format)
        uses.append(
            Use(
                resource,
                stage,
                None,
                None if all(access.is_write for access in alike) else "read",
                "write" if any(access.is_write for access in alike) else None,
                levels,
                slices,
                view_format,
                _parts(texture_of(workload, resource), levels, slices, planes),
                *spans,
            )
        )
    return uses


def _attachments(workload: Workload, render_pass: RenderPass) -> Iterator[Use]:
    for role, attachment in by_role(render_pass).items():
        producing = "store" if attachment.store in STORES else "dontCare"
        yield _attached(workload, attachment.view, role, metal_name(attachment.load), producing)
        if attachment.resolve is not None:
            yield _attached(workload, attachment.resolve, f"{role}.resolve", None, "store")


def _attached(workload: Workload, view: TextureView, role: str, consuming: str | None, producing: str) -> Use:
    levels = range(view.first_level, view.first_level + 1)
    slices = range(view.first_slice, view.first_slice + view.slices)
    plane = _STENCIL if role.startswith("stencil") else _DEPTH
    parts = _parts(workload.textures[view.texture], levels, slices, plane)
    resource = len(workload.buffers) + view.texture
    return Use(resource, 1, role, consuming, producing, levels, slices, view.format.name, parts)


def _planes(format_name: str) -> int:
    pixel_format = FORMATS[format_name]
    if not pixel_format.has_stencil:
        return _DEPTH
    return _DEPTH | _STENCIL if pixel_format.has_depth else _STENCIL


def _parts(texture: Texture | None, levels: range, slices: range, planes: int) -> int:
    if texture is None:
        return 1
    level = planes * (4 ** len(slices) - 1) // 3 << 2 * slices.start
    return sum(level << 2 * texture.slices * number for number in levels)
