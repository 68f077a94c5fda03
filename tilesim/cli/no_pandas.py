"""Arrow loads pandas, where that is installed, with its first array. That is slow, and no command uses it."""

import importlib.util
import sys


class _Refuser:
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def keep_pandas_out() -> None:
    # Arrow tries only once, so a user's own class can still import it afterwards.
    if "pandas" not in sys.modules and importlib.util.find_spec("pandas"):
        import pyarrow as pa

        sys.meta_path.insert(0, refuser := _Refuser())
        try:
            pa.array([])
        finally:
            sys.meta_path.remove(refuser)
