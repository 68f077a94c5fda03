"""The vertices and faces of an OBJ file, parsed a column at a time: it may have millions of lines."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scenarios.errors import ScenarioError
from scenarios.files.fields import LARGEST_FLOAT
from scenarios.scenes.obj_text import read_lines, split_statement
from scenarios.scenes.polygons import Integers
from scenarios.scenes.transforms import Floats

ABSENT = -1
# In the order of a corner's indices.
_LISTS = {"v": "vertex", "vt": "texture coordinate", "vn": "normal"}
_INDEX = r"-?[1-9][0-9]{0,9}"
_CORNER = rf"^\+?(?P<v>{_INDEX})(?:/\+?(?P<vt>{_INDEX})?(?:/\+?(?P<vn>{_INDEX})?)?)?$"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


class Faces(NamedTuple):
    rows: Integers
    sizes: Integers
    corners: Integers  # [corner, list], counted from zero, or ABSENT


class ObjColumns:
    """A row is a line's number, from zero."""

    def __init__(self, path: Path) -> None:
        self._file = str(path)
        self._lines = pa.array(read_lines(path), pa.large_string())
        uncommented = pc.list_element(pc.split_pattern(self._lines, "#", max_splits=1), 0)
        self._words = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(uncommented))
        self._keywords = pc.ascii_lower(pc.list_element(self._words, 0))

    def rows_of(self, keyword: str) -> Integers:
        return _integers(pc.indices_nonzero(pc.equal(self._keywords, keyword)))

    def text_of(self, row: int) -> str:
        """After its keyword."""
        return split_statement(self._lines[row].as_py())[1]

    def table(self, keyword: str, least: int, defaults: tuple[float, ...] = ()) -> Floats:
        """[statement, number]. One that lacks any of the optional numbers gets the defaults for them all."""
        rows = self.rows_of(keyword)
        words, sizes = self._operands(rows)
        values, starts = _floats(words), np.cumsum(sizes) - sizes
        is_wrong = sizes < least
        is_wrong[np.repeat(np.arange(len(rows)), sizes)[~(np.abs(values) < LARGEST_FLOAT)]] = True
        if is_wrong.any():
            row = rows[is_wrong.argmax()]
            raise self._error(f"expected {least} or more numbers, not '{self.text_of(row)[:60]}'", row)
        width = least + len(defaults)
        table, is_whole = np.empty((len(rows), width)), sizes >= width
        table[:, :least], table[:, least:] = values[starts[:, None] + np.arange(least)], defaults
        table[is_whole, least:] = values[starts[is_whole, None] + np.arange(least, width)]
        return table

    def faces(self) -> Faces:
        rows = self.rows_of("f")
        if not len(rows):
            raise ScenarioError("it has no faces", self._file)
        words, sizes = self._operands(rows)
        if sizes.min() < 3:
            raise self._error("a face needs three corners or more", rows[sizes.argmin()])
        # Most corners are written six times, and are parsed once.
        encoded = words.dictionary_encode()
        uses, matches = _integers(encoded.indices), pc.extract_regex(encoded.dictionary, _CORNER)
        row_of_corner = np.repeat(rows, sizes)
        if matches.null_count:
            at = int(matches.is_null().to_numpy(zero_copy_only=False)[uses].argmax())
            raise self._error(f"'{words[at].as_py()[:60]}' is not a face's corner", row_of_corner[at])
        columns = []
        for keyword, kind in _LISTS.items():
            written = _integers(pc.utf8_lpad(matches.field(keyword), 1, "0").cast(pa.int64()))[uses]
            before = np.repeat(np.searchsorted(self.rows_of(keyword), rows), sizes)
            if (is_wrong := np.abs(written) > before).any():
                at = int(is_wrong.argmax())
                problem = f"a face uses {kind} {written[at]}, but {before[at]:,} come before it"
                raise self._error(problem, row_of_corner[at])
            columns.append(written + np.where(written < 0, before, -1))
        return Faces(rows, sizes, np.column_stack(columns))

    def _operands(self, rows: Integers) -> tuple[Any, Integers]:
        """The words after these rows' keywords, and how many each row has."""
        lists = pc.list_slice(self._words.take(rows), 1)
        return lists.flatten(), _integers(lists.value_lengths())

    def _error(self, problem: str, row: Any) -> ScenarioError:
        return ScenarioError(problem, self._file, int(row) + 1)


def _integers(array: Any) -> Integers:
    return np.asarray(array, np.int64)


def _floats(words: Any) -> Floats:
    """NaN for a word that is no number."""
    try:
        return np.asarray(words.cast(pa.float64()))
    except pa.ArrowInvalid:
        is_number = pc.match_substring_regex(words, _NUMBER)
        return np.asarray(pc.if_else(is_number, pc.ascii_ltrim(words, "+"), "nan").cast(pa.float64()))
