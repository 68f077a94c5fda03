"""The queries of the manual."""

import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["results.md", "shader-costs.md"])
def test_the_manuals_queries_give_rows(everything, page):
    queries = re.findall(r"```sql\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)
    assert queries
    for query in queries:
        assert all(len(column) for column in everything(query).values())
