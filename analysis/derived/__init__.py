"""The tables that are worked out from the stored ones: `critical_path` and `insights`.

They start empty and are filled when a query first names them, so that other queries do not pay for them.
An insight rule is one file, `rules/CATEGORY/RULE.sql`, that selects columns of `facts.findings`.
"""

import re
from collections.abc import Callable
from importlib.resources import files

_FOLDER = files(__name__)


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
    return _FOLDER.joinpath(f"{name}.sql").read_text(encoding="utf-8")


class DerivedTables:
    def __init__(self, execute: Callable[[str], None]) -> None:
        self._execute = execute
        self._done: set[str] = set()

    def fill_for(self, query: str) -> None:
        words = set(re.findall(r"\w+", query.lower()))
        if "critical_path" in words:
            self._run("stage_waits", "critical_path")
        if "insights" in words:
            found = (f"rules/{category}/{rule}" for rule, category in sorted(rules().items()))
            self._run("stage_waits", "facts", *found, "insights")

    def _run(self, *scripts: str) -> None:
        """Each only once."""
        for script in scripts:
            if script in self._done:
                continue
            text = _sql(script)
            if script.startswith("rules/"):
                _, category, rule = script.split("/")
                text = _sql("apply_rule").format(category=category, rule=rule, findings=text)
            self._execute(text)
            self._done.add(script)
