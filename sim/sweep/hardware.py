"""The chips of a sweep. Each is kept as its differences from a named one, since there may be a million."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike

from hwmodels.chip import Chip
from scenarios.files.chips import describe_chip, field_value, load_chip
from sim.store import ids
from sim.store.schemas.groups import as_text

Settings = tuple[tuple[str, object], ...]


@dataclass(frozen=True, slots=True, eq=False)
class Hardware:
    base: "BaseChip"
    changes: Mapping[str, object]

    @property
    def chip(self) -> Chip:
        return self.base.chip.model_copy(update=self.changes)


def definition_rows(chip: str | PathLike[str]) -> list[dict[str, str | None]]:
    return [
        {
            "parameter": entry.field,
            "value": as_text(entry.value),
            "unit": entry.unit,
            "grade": entry.grade,
            "source": entry.source,
            "description": entry.description,
        }
        for entry in describe_chip(chip)
    ]


class BaseChip:
    """A bundled chip or a chip file, as it was when the sweep was planned."""

    def __init__(self, source: str) -> None:
        self.source, self.chip = source, load_chip(source)
        self.values = self.chip.model_dump()
        definition = definition_rows(source)
        self.chip_id = ids.content_id(self.values, definition)
        self.definition = [row | {"chip_id": self.chip_id} for row in definition]  # of `chip_definitions`

    def changes(self, overrides: Settings) -> Settings:
        """Setting a field to the value that it has is no change. Raises ChipError."""
        try:
            chip = Chip.model_validate(self.values | {name: field_value(name, to) for name, to in overrides})
        except ValueError:
            # Too slow for every run, but it finds the value that is wrong.
            chip = load_chip(self.source, dict(overrides))
        values = ((name, getattr(chip, name)) for name in sorted(dict(overrides)))
        return tuple((name, value) for name, value in values if value != self.values[name])
