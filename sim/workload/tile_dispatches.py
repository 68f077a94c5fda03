"""A tile dispatch, bound and checked against its function and its render pass."""

from scenarios.model import scenario as written
from scenarios.model.metal import PrimitiveType
from scenarios.model.state import RenderState
from sim.compiler.signature import Meaning, Signature
from sim.errors import BindingError
from sim.workload.arguments import Argument
from sim.workload.limits import check_threadgroup
from sim.workload.model import Pipeline
from sim.workload.passes import Draw, RenderPass

# With no primitive, there is nothing else to take or to give.
_INPUTS = (
    *(Meaning.COLOR, Meaning.IMAGEBLOCK_DATA, Meaning.POSITION, Meaning.SAMPLE_ID, Meaning.SAMPLE_COUNT),
    *(Meaning.PIXEL_POSITION_IN_TILE, Meaning.PIXELS_PER_TILE, Meaning.TILE_INDEX, Meaning.IS_HELPER),
    Meaning.RENDER_TARGET_ARRAY_INDEX,
)
_OUTPUTS = (Meaning.COLOR, Meaning.IMAGEBLOCK_DATA)


def tile_dispatch(
    source: written.TileDispatch,
    target: RenderPass,
    position: int,
    pipeline: Pipeline,
    arguments: tuple[Argument, ...],
) -> Draw:
    """Raises ValueError for a function that cannot be a tile function."""
    _check_slots(pipeline.signature)
    if threads := source.threads_per_tile:
        if threads[2] != 1:
            raise ValueError("threads_per_tile is a width and a height")
        if pipeline.signature.has_slots and threads[:2] != target.tile_size:
            raise ValueError("a fragment function runs for each pixel; leave threads_per_tile out")
        check_threadgroup(f"{source.place}: tile dispatch '{source.label}'", threads, threads, pipeline)
    return Draw(
        label=source.label,
        pipeline_label=pipeline.label,
        vertex=None,
        fragment=position,
        vertex_arguments=(),
        fragment_arguments=arguments,
        attributes=(),
        state=RenderState(),
        primitive=PrimitiveType.POINT,
        first_vertex=0,
        count=0,
        indices=None,
        first_instance=0,
        instances=0,
        viewport=(0, 0, target.width, target.height, 0, 1),
        scissor=(0, 0, target.width, target.height),
        place=source.place,
        threads_per_tile=source.threads_per_tile,
    )


def imageblock_of(source: written.Dispatch, signature: Signature) -> tuple[int, int] | None:
    """Its size in a compute dispatch, where there are no attachments."""
    where, function = f"{source.place}: dispatch '{source.label}'", f"{signature.name} ({signature.location})"
    if signature.implicit_imageblock:
        raise BindingError(
            f"{where}: {function} has an implicit imageblock, which is a pass's attachments; "
            f"run it among the pass's draws, as {{tile: {signature.name}}}"
        )
    if signature.explicit_imageblock is None and source.imageblock:
        raise BindingError(f"{where}: it gives the size of an imageblock, but {function} has none")
    return (source.imageblock or source.threadgroup)[:2] if signature.explicit_imageblock else None


def _check_slots(signature: Signature) -> None:
    for verb, slots, allowed in (("take", signature.inputs, _INPUTS), ("give", signature.outputs, _OUTPUTS)):
        for slot in slots:
            if slot.meaning not in allowed:
                kind = "a varying" if slot.meaning is Meaning.VARYING else f"[[{slot.meaning}]]"
                raise ValueError(
                    f"a tile function cannot {verb} {kind}, as '{slot.name}' is ({slot.location})"
                )
