import os

import numpy as np

from sim import cache


def test_the_cache_keeps_what_was_used_last_and_leaves_other_files(monkeypatch, tmp_path):
    monkeypatch.setenv("TILESIM_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("TILESIM_MAX_CACHE_MIB", "1")
    folder = tmp_path / "traces"

    def use(name, size=300_000):
        assert cache.cached("traces", cache.digest(name), lambda: bytes(size)) == bytes(size)

    for age, name in enumerate("abc"):
        use(name)
        os.utime(folder / cache.digest(name), (age, age))
    (folder / "notes").write_bytes(bytes(2**21))
    use("a")
    use("d")
    use("too large", 2**21)

    assert {path.name for path in folder.iterdir()} == {*map(cache.digest, "acd"), "notes"}


def test_large_arrays_come_back_as_they_were_stored(monkeypatch, tmp_path):
    monkeypatch.setenv("TILESIM_CACHE_DIR", str(tmp_path))
    rows = np.arange(300_000.0).reshape(500, 600)
    arrays = [rows, rows.T, rows[::2, ::3]]
    cache.cached("traces", cache.digest("a"), lambda: arrays)

    stored = cache.cached("traces", cache.digest("a"), list)
    assert [each.tolist() for each in stored] == [each.tolist() for each in arrays]
