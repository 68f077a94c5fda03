"""The tables that are worked out from the stored ones: `critical_path` and `insights`.

They start empty and are filled when a query first names them, so that other queries do not pay for them.
An insight rule is one file, `rules/CATEGORY/RULE.sql`, that selects columns of `facts.findings`.
Planning a rule takes longer than running it, so a comment may name rows without which it finds nothing.
"""

import re
from importlib.resources import files

from analysis.catalog import bundled_sql
from analysis.definitions import Definitions, names_in

_FOLDER = files(__name__)
_NEED = re.compile(r"^-- Needs a row of: (.*)$", re.MULTILINE)


def rules() -> dict[str, str]:
    """The category of each rule."""
    return {
        rule.name.removesuffix(".sql"): category.name
        for category in _FOLDER.joinpath("rules").iterdir()
        if category.is_dir()
        for rule in category.iterdir()
        if rule.name.endswith(".sql")
    }


def _sql(name: str) -> str:
    return bundled_sql(f"derived/{name}")


def derived_tables_in(query: str) -> set[str]:
    return names_in(query) & {"critical_path", "insights"}


class DerivedTables:
    def __init__(self, definitions: Definitions) -> None:
        self._definitions = definitions
        self._done: set[str] = set()

    def fill_for(self, query: str) -> None:
        words = derived_tables_in(query)
        if "critical_path" in words:
            self._run("critical_path")
        if "insights" in words and "insights" not in self._done:
            self._apply_rules()
            self._run("insights")

    def _run(self, script: str) -> None:
        """Only once."""
        if script not in self._done:
            self._definitions.execute(_sql(script))
            self._done.add(script)

    def _apply_rules(self) -> None:
        frame = _sql("apply_rule")
        texts = [
            frame.format(category=category, rule=rule, findings=_sql(f"rules/{category}/{rule}"))
            for rule, category in sorted(rules().items())
        ]
        needs = list({need for text in texts for need in _NEED.findall(text)})
        probes = " UNION ALL ".join(
            f"(SELECT {at} AS need FROM {need} LIMIT 1)" for at, need in enumerate(needs)
        )
        _, found = self._definitions.execute("DELETE FROM facts.findings", probes)
        unmet = set(needs) - {needs[row["need"]] for row in found}
        wanted = [text for text in texts if unmet.isdisjoint(_NEED.findall(text))]
        if any("critical_path" in text for text in wanted):
            self._run("critical_path")
        self._definitions.execute(*wanted)
