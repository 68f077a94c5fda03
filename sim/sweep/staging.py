"""Prepared workloads, parked on disk until their turn.

So the driver's memory does not grow with the sweep, and editing a shader or a data file while a sweep runs
cannot change it. A large array that many workloads share is written once.
"""

import hashlib
import pickle
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from tilesim.errors import StoreError

_SHARED_FROM_BYTES = 64 * 1024


class StagingArea:
    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def put(self, key: str, value: object) -> None:
        path = self.directory / f"{key}.pickle"
        try:
            if not path.exists():
                with path.open("wb") as file:
                    _Writer(file, self.directory).dump(value)
        except OSError as error:
            raise StoreError(
                f"cannot keep prepared work in {self.directory}: {error.strerror}. TMPDIR chooses the place."
            ) from error

    def get(self, key: str) -> Any:
        with (self.directory / f"{key}.pickle").open("rb") as file:
            return _Reader(file, self.directory).load()


class _Writer(pickle.Pickler):
    def __init__(self, file: BinaryIO, directory: Path) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._directory = directory

    def persistent_id(self, value: object) -> tuple[str, object, tuple[int, ...]] | None:
        if not isinstance(value, np.ndarray) or value.nbytes < _SHARED_FROM_BYTES:
            return None
        data = np.ascontiguousarray(value).reshape(-1).view(np.uint8).data
        path = self._directory / f"{hashlib.sha256(data).hexdigest()}.bytes"
        if not path.exists():
            path.write_bytes(data)
        return path.name, value.dtype, value.shape


class _Reader(pickle.Unpickler):
    def __init__(self, file: BinaryIO, directory: Path) -> None:
        super().__init__(file)
        self._directory = directory

    def persistent_load(self, reference: Any) -> object:
        name, dtype, shape = reference
        return np.fromfile(self._directory / name, dtype).reshape(shape)
