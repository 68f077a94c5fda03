"""Binds and checks resources and command buffers as they come. A scenario gives it all at once."""

from collections.abc import Container, Sequence
from dataclasses import replace

from scenarios.frozen import frozen
from scenarios.model import scenario as written
from sim.cache import digest
from sim.compiler.frontend import Library
from sim.errors import BindingError
from sim.workload.accesses import Footprints
from sim.workload.bindings import Binder, left_out_warning
from sim.workload.buffers import BufferTable, PreparedBuffer, prepare_buffer
from sim.workload.contents import Generated
from sim.workload.encoding import Encoding
from sim.workload.model import BufferWrite, CommandBuffer, HostWrite, TextureWrite
from sim.workload.pipelines import Pipelines
from sim.workload.races import concurrent_warnings
from sim.workload.schedule import Schedule
from sim.workload.scheduling import make_schedule
from sim.workload.texture_table import TextureTable, image_of, texture_identity
from sim.workload.textures import Texture
from sim.workload.vertex_input import check_ranges


@frozen
class Work:
    command_buffers: tuple[CommandBuffer, ...]
    schedule: Schedule
    digest: str
    changing: Container[int]  # the resources whose first contents may not last
    redefined: Sequence[int]  # the textures whose usage it has added to


def library_of(shaders: written.Shaders) -> Library:
    return Library(shaders.files, shaders.root, shaders.include_dirs, shaders.defines, shaders.fast_math)


class Assembler:
    """It is an `Inventory`. A call that raises has changed nothing that later work can see."""

    def __init__(self, first_texture: int) -> None:
        self.first_texture = first_texture
        self.functions, self.buffers, self.textures = Pipelines(), BufferTable(), dict[int, Texture]()
        self.pipelines = self.functions.compiled
        self._table = TextureTable()
        self.sources: dict[int, written.Buffer | written.Texture] = {}  # by resource number
        self._updated_fences: set[str] = set()
        self._warnings: list[str] = []
        self._pipelines_heard = 0

    def add_buffer(self, source: written.Buffer, prepared: PreparedBuffer) -> int:
        """Gives its number as a resource, as `add_texture` does."""
        if prepared.left_out:
            self._warnings.append(left_out_warning(source.place, prepared.left_out))
        self.sources[position := self.buffers.add(prepared)] = replace(source, contents=written.Fill(0))
        return position

    def add_texture(self, source: written.Texture) -> int:
        position = self._table.add(source)
        self.textures[position] = self._table.texture(position)
        self.sources[self.first_texture + position] = replace(source, contents=None, mipmap_contents=())
        return self.first_texture + position

    def drop_contents(self, resource: int) -> None:
        """Once they have been made."""
        if (position := resource - self.first_texture) >= 0:
            self._table.drop_contents(position)
            self.textures[position] = self._table.texture(position)
        else:
            prepared = self.buffers.prepared[resource]
            blank = replace(prepared.buffer, contents=Generated(prepared.buffer.size_bytes, ()))
            self.buffers.prepared[resource] = replace(prepared, buffer=blank)

    def remove(self, resource: int) -> None:
        name = self.sources.pop(resource).name
        if resource < self.first_texture:
            self.buffers.remove(name)
        else:
            self._table.remove(name)
            del self.textures[resource - self.first_texture]

    def host_write(self, write: written.HostWrite) -> tuple[HostWrite, str]:
        """And its digest."""
        source = write.source
        if isinstance(source, written.Texture):
            image = image_of(source)
            assert image is not None
            return TextureWrite(self._table.position_of(source.name), image), texture_identity(source)
        position, new = self.buffers.positions[source.name], prepare_buffer(source, self.functions.layout_of)
        if write.offset_bytes + new.buffer.size_bytes > (held_bytes := self.buffers[position].size_bytes):
            raise BindingError(
                f"{source.place}: {new.buffer.size_bytes:,} bytes at offset {write.offset_bytes:,} "
                f"do not fit buffer '{source.name}', of {held_bytes:,} bytes"
            )
        if new.left_out:
            self._warnings.append(left_out_warning(source.place, new.left_out))
        return BufferWrite(
            position, write.offset_bytes, new.buffer.contents
        ), f"{write.offset_bytes} {new.digest}"

    def check(self, encoder: written.Encoder) -> None:
        """Raises what binding it would."""
        encoding = Encoding(self.functions, self._binder())
        encoding.encoder(encoder)
        check_ranges(encoding.draws, self.buffers, range(self.first_texture))

    def bind(
        self,
        sources: Sequence[written.CommandBuffer],
        frames: int = 1,
        frames_in_flight: int = 1,
        is_all: bool = False,
    ) -> Work:
        """`is_all` says that no other work comes before or after."""
        binder = self._binder()
        encoding, finder, hosts = Encoding(self.functions, binder), Footprints(self), list[object]()
        bound = []
        for source in sources:
            turn = source.after_host
            writes = [self.host_write(write) for write in turn.writes] if turn else []
            hosts.append(turn and (turn.flushes_caches, [identity for _, identity in writes]))
            bound.append(replace(encoding.command_buffer(source), host_writes=tuple(w for w, _ in writes)))
        footprints = [list(map(finder.of_encoder, each.encoders)) for each in bound]
        written_to = {resource for each in footprints for footprint in each for resource in footprint.writes}
        written_to |= {w.buffer for each in bound for w in each.host_writes if isinstance(w, BufferWrite)}
        changing = written_to if is_all else range(self.first_texture)
        check_ranges(encoding.draws, self.buffers, changing)
        used = (resource for each in footprints for own in each for resource in own.reads | own.writes)
        resources = self.sources if is_all else {resource: self.sources[resource] for resource in used}
        schedule = make_schedule(
            sources, footprints, resources, frames, frames_in_flight, self._updated_fences
        )

        for pipeline in self.pipelines[self._pipelines_heard :]:
            self._warnings += pipeline.signature.warnings
        self._pipelines_heard = len(self.pipelines)
        for encoder in encoding.concurrent:
            self._warnings += concurrent_warnings(encoder, finder, self.sources)
        self._warnings += binder.warnings
        self._updated_fences.update(
            use.fence for each in sources for step in each.encoders for use in step.fences if use.is_update
        )
        redefined = self._table.settle()
        self.textures |= {position: self._table.texture(position) for position in redefined}
        identity = digest(encoding.hash.hexdigest(), repr(hosts))
        return Work(tuple(bound), schedule, identity, changing, redefined)

    def take_warnings(self) -> list[str]:
        warnings, self._warnings = self._warnings, []
        return warnings

    def _binder(self) -> Binder:
        self._table.needed.clear()
        return Binder(self.buffers, self._table, "is_null_texture" in self.functions.words)
