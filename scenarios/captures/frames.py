"""Follows a capture to the end of its chosen frames, and records their work.

Earlier frames' uploads and copies are done on the host. If the chosen frames also use what the GPU made
before them, the capture is followed a second time, and just that work is run.
"""

import contextlib
import stat
import struct
from collections import Counter
from collections.abc import Callable, Collection
from pathlib import Path

import numpy as np

from scenarios.captures.earlier import Earlier, Execute
from scenarios.captures.file.blocks import CaptureError, CaptureFile, Contents, Kind, MemoryFill
from scenarios.captures.file.calls import Call, Struct, events
from scenarios.captures.history import History
from scenarios.captures.metal.functions import Functions
from scenarios.captures.metal.names import Keys, label_text
from scenarios.captures.metal.recording import Recording
from scenarios.captures.omissions import Omissions, UnsupportedError, listing
from scenarios.captures.vulkan.commands import work_of
from scenarios.captures.vulkan.objects import Objects
from scenarios.captures.vulkan.resources import Image, whole_view
from scenarios.captures.vulkan.submissions import WAITS, Signals, command_buffers
from scenarios.captures.vulkan.transfers import carry_out
from scenarios.captures.vulkan.work import Copy, Discard, Fill, Unsupported, Work
from scenarios.frozen import frozen

# What a damaged call can raise, since its values are used as they come.
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, AssertionError, struct.error)
_UNSUPPORTED_CALLS = ("vkQueueBindSparse", "vkCopyMemoryToImage", "vkCopyImageToImage")


@frozen
class Imported:
    scenario: Keys  # its paths are relative to the folder
    frames: range
    frames_in_file: int


def import_frames(
    path: Path,
    folder: Path,
    frames: range | None,
    skips_unsupported: bool,
    execute: Execute,
    note: Callable[[str], None],
) -> Imported:
    """Writes shaders and data into `folder`. `frames` count from 1, and None is the last."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise CaptureError("it is not a file", str(path))
        stream = path.open("rb")
    except OSError as error:
        raise CaptureError(f"cannot be read: {error.strerror}", str(path)) from None
    with stream:
        file = CaptureFile(stream, str(path))
        chosen, functions = _chosen(file, frames), Functions(str(path))
        follower = _Follower(file, chosen, functions, execute, ())
        follower.follow(skips_unsupported)
        if needed := follower.history.needed:
            note(f"Running {len(needed):,} commands of earlier frames, for what they leave.")
            follower = _Follower(file, chosen, functions, execute, needed)
            follower.follow(skips_unsupported)
    if not follower.recording.commands:
        raise file.error(f"there is no work to time in {frames_text(chosen)}; choose others with --frames")
    omissions = follower.omissions
    warnings = [f"the file is cut short, after {file.frame_ends:,} whole frames"] * file.is_truncated
    for text, counts in (
        ("left out as not supported", omissions.unsupported),
        ("run without", omissions.approximated),
        ("not supported in earlier frames, whose results may be missing", follower.skipped),
    ):
        warnings += [f"{text}: {listing(counts)}"] * bool(counts)
    heading: Keys = {"name": label_text(path.stem)}
    heading |= {"warnings": [label_text(f"{path.name}: {each}") for each in warnings]} if warnings else {}
    # A program with no window shows its picture by reading it back.
    shown = follower.presented or follower.recording.read_back
    return Imported(heading | follower.recording.save(folder, shown), chosen, max(file.frame_ends, 1))


def frames_text(frames: range) -> str:
    return f"frame {frames.start}" if len(frames) == 1 else f"frames {frames.start} to {frames[-1]}"


def _chosen(file: CaptureFile, frames: range | None) -> range:
    if file.is_truncated and not file.frame_ends:
        raise file.error("the file is cut short, and holds no whole frame")
    count = max(file.frame_ends, 1)  # a program that presents nothing has one frame
    if frames and frames[-1] > count:
        cause = ", since it is cut short" * file.is_truncated
        raise file.error(f"there is no frame {frames[-1]:,}: the last is {count:,}{cause}")
    return frames or range(count, count + 1)


class _Follower:
    def __init__(
        self,
        file: CaptureFile,
        chosen: range,
        functions: Functions,
        execute: Execute,
        needed: Collection[int],
    ) -> None:
        self._file, self._chosen, self._needed = file, chosen, needed
        self.omissions, self.history, self.skipped = Omissions(), History(), Counter[str]()
        self.recording = Recording(functions, self.omissions)
        self._earlier = Earlier(functions, self.omissions, execute)
        self._objects, self._signals, self._labels = Objects(), Signals(), list[str]()
        self._frame, self._works = 1, 0
        self.presented: Image | None = None

    def follow(self, skips_unsupported: bool) -> None:
        with contextlib.closing(events(self._file)) as stream:
            for block, event in stream:
                try:
                    if isinstance(event, Call):
                        self._call(event)
                    elif event is not None:
                        self._contents(event)
                    elif block.kind == Kind.FUNCTION_CALL:
                        self._add(
                            Unsupported(f"call {block.subject:#x}, which this gfxrecon-convert does not know")
                        )
                except _DAMAGE as error:
                    what = event.name if isinstance(event, Call) else "its data"
                    cause = error if isinstance(error, ValueError) else repr(error)
                    raise self._file.error(
                        f"{what} is damaged, or not valid Vulkan: {cause}", block
                    ) from error
                if self._file.ends_frame(block):
                    self._frame += 1
                    if self._frame == self._chosen.start:
                        self._earlier.finish()
                    if self._frame == self._chosen.stop:
                        break
        if self.omissions.unsupported and not skips_unsupported:
            raise self._file.error(
                f"not supported: {listing(self.omissions.unsupported)}. "
                "`tilesim import --skip-unsupported` leaves these out"
            )

    @property
    def _is_chosen(self) -> bool:
        return self._frame >= self._chosen.start

    def _call(self, call: Call) -> None:
        if call.name in ("vkQueueSubmit", "vkQueueSubmit2"):
            self._submit(call.arguments() or {})
        elif call.name == "vkQueuePresent":
            self._present(call.arguments(even_if_failed=True) or {})
        elif call.name in WAITS:
            if self._is_chosen and self._signals.are_awaited(call.name, call.arguments() or {}):
                self.recording.wait_until_completed()
        elif call.name in _UNSUPPORTED_CALLS:
            self._add(Unsupported(call.name))
        else:
            self._objects.follow(call)

    def _contents(self, contents: Contents) -> None:
        if not isinstance(contents, MemoryFill):
            self._objects.load(contents)
            return
        memory, data = self._objects[contents.memory], np.frombuffer(contents.data, np.uint8)
        offset_bytes = (memory.mapped_offset_bytes or 0) + contents.offset_bytes
        self._earlier.before_host_write(memory, offset_bytes, len(data))
        declared = (self.recording if self._is_chosen else self._earlier.recording).declared
        images = [each for each in memory.linear_images if each.lies_in(offset_bytes, len(data))]
        declared.buffers.before_host_write(memory, offset_bytes, data)
        memory.write(offset_bytes, data)
        for image in images:
            declared.textures.before_host_write(image)
            image.read_memory(memory)

    def _submit(self, arguments: Struct) -> None:
        before = self.recording.commands
        for handle in command_buffers(arguments):
            submitted = self._objects[handle]
            for work in work_of(submitted, self._objects, self._labels):
                self._add(work)
            self.recording.commit(submitted.name or f"frame {self._frame}")
        if self._is_chosen:
            self._signals.note(arguments, has_work=self.recording.commands > before)

    def _present(self, arguments: Struct) -> None:
        """As with Core Animation's drawables, nothing of a presented image is kept."""
        info = arguments["pPresentInfo"]
        for swapchain, index in zip(info["pSwapchains"], info["pImageIndices"], strict=True):
            image = self._objects[self._objects[swapchain]["images"][index]]
            self._add(Discard(whole_view(image)))
            image.planes.clear()
            if image in self.recording.declared.textures:
                self.presented = image

    def _add(self, work: Work) -> None:
        self._works += 1
        if self._is_chosen:
            self.history.choose(work)
            self.recording.add(work)
        elif isinstance(work, Unsupported):
            self.skipped.update([work.name] * (not work.is_harmless))
        elif self.history.skip(self._works, work) or self._works in self._needed:
            if isinstance(work, Copy | Fill):
                self._earlier.before_host_does(work)
                # An image that is not supported is named if it is ever used.
                with contextlib.suppress(UnsupportedError):
                    carry_out(work)
            else:
                self._earlier.add(work, self._frame)
