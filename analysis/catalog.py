"""The bundled SQL. A question is a file in `questions/` whose first line says what it answers."""

import difflib
from importlib.resources import files

from tilesim.errors import InputError


def bundled_sql(name: str) -> str:
    return files("analysis").joinpath(f"{name}.sql").read_text(encoding="utf-8")


def questions() -> dict[str, str]:
    """Each question's name and description."""
    names = sorted(
        file.name.removesuffix(".sql") for file in files("analysis").joinpath("questions").iterdir()
    )
    return {name: bundled_sql(f"questions/{name}").partition("\n")[0].removeprefix("-- ") for name in names}


def question_sql(name: str) -> str:
    known = questions()
    if name not in known:
        hint = "".join(f" Did you mean {near}?" for near in difflib.get_close_matches(name, known, n=1))
        raise InputError(f"no question is called {name!r}.{hint} The questions are: {', '.join(known)}")
    return bundled_sql(f"questions/{name}")
