"""The cache kernels against a plain twin."""

import functools

import numpy as np
import pytest

from hwmodels import cache_kernels
from hwmodels.caches import SharedCache, empty_l1s
from hwmodels.requests import (
    ATOMIC,
    HALVES_SHIFT,
    KIND_MASK,
    LINE_SHIFT,
    LOAD,
    PORT_SHIFT,
    STORE,
    Traffic,
    TrafficLog,
)
from scenarios.files.chips import load_chip
from tests.hwmodels.plain import PlainCache

LINE_BYTES = 128


def packed(lines, kinds=LOAD, port=1, halves=3):
    return np.asarray(lines) << LINE_SHIFT | halves << HALVES_SHIFT | port << PORT_SHIFT | kinds


def shared_cache(sets, ways, policy="lru"):
    return SharedCache(sets * ways * LINE_BYTES, ways, LINE_BYTES, policy, Traffic.LLC_MISSES)


def through_l1s(l1s, requests, spans, log=None):
    log = log or TrafficLog(1)
    return requests[: cache_kernels.access_l1(requests, np.array(spans), l1s, log.by_port, log.recent)]


def twin(sets, ways, policy="lru"):
    return PlainCache(ways, functools.cache(lambda line: cache_kernels._set_of(line, sets, 1 / sets)), policy)


def random_accesses(capacity_lines):
    random = np.random.default_rng(capacity_lines)
    return random.integers(1, 3 * capacity_lines, 4000), random.choice([LOAD, LOAD, STORE, ATOMIC], 4000)


def misses_on_a_second_pass(cache, lines):
    cache.access(packed(lines), TrafficLog(1))
    return len(cache.access(packed(lines), TrafficLog(1)))


@pytest.mark.parametrize("policy", ["lru", "fifo"])
@pytest.mark.parametrize(("sets", "ways"), [(1, 1), (1, 16), (12, 1), (24, 4), (16, 16), (5, 9), (3, 40)])
def test_a_shared_cache_fetches_and_writes_back_as_its_twin_does(sets, ways, policy):
    lines, kinds = random_accesses(sets * ways)
    cache, plain, log = shared_cache(sets, ways, policy), twin(sets, ways, policy), TrafficLog(1)
    out = np.concatenate([cache.access(part, log).copy() for part in np.split(packed(lines, kinds), 4)])
    hits, evicted = plain.access(lines, kinds != LOAD)
    fetched, dirty = lines[~np.array(hits) & (kinds != STORE)].tolist(), plain.flush()

    assert (out[out & KIND_MASK == LOAD] >> LINE_SHIFT).tolist() == fetched
    assert (out[out & KIND_MASK == STORE] >> LINE_SHIFT).tolist() == evicted
    assert log.recent[[Traffic.LLC_MISSES, Traffic.LLC_WRITTEN_BACK, Traffic.LLC_DIRTIED]].tolist() == [
        len(fetched),
        len(evicted),
        len(evicted) + len(dirty),
    ]
    assert cache.flush(log).tolist() == dirty
    assert len(cache.flush(log)) == 0


def test_the_random_policy_writes_back_every_written_line():
    lines, kinds = random_accesses(64)
    cache, log = shared_cache(8, 8, "random"), TrafficLog(1)
    out = cache.access(packed(lines, kinds), log)
    written_back = [*out[out & KIND_MASK == STORE] >> LINE_SHIFT, *cache.flush(log)]
    assert set(written_back) == set(lines[kinds != LOAD])
    assert len(written_back) == log.recent[Traffic.LLC_DIRTIED]


@pytest.mark.parametrize("stride", [1, 2, 64, 96, 4096])
def test_no_stride_falls_on_a_few_sets(stride):
    lines = 1000 + stride * np.arange(96 * 16 // 4)
    assert misses_on_a_second_pass(shared_cache(96, 16), lines) == 0


def test_requests_that_only_warm_a_cache_are_not_counted():
    cache, log = shared_cache(4, 4), TrafficLog(1)
    cache.access(packed([5, 6], port=0), log)
    cache.access(packed([5, 6, 7]), log)
    assert log.recent[Traffic.LLC_MISSES] == 1


@pytest.mark.parametrize("ways", [4, 8, 11])
def test_each_core_has_an_l1_of_its_own_that_stores_and_atomics_pass_by(ways):
    chip = load_chip("m3", {"cores": 3, "l1_ways": ways, "llc_line_bytes": LINE_BYTES})
    lines, kinds = random_accesses(8 * ways)
    cores = np.arange(len(lines)) // 20 % 3
    spans = np.stack([cores[::20], np.arange(20, len(lines) + 1, 20)], axis=1)
    out = through_l1s(empty_l1s(chip, 8 * ways * LINE_BYTES, 1, 1), packed(lines, kinds), spans)

    plain = [twin(8, ways) for _ in range(3)]
    passes = [
        kind != LOAD or plain[core].access([line], [False])[0] == [False]
        for core, line, kind in zip(cores, lines, kinds, strict=True)
    ]
    np.testing.assert_array_equal(out, packed(lines, kinds)[passes])


@pytest.mark.parametrize(("threadgroups", "misses"), [(1, 16), (8, 32)])
def test_a_threadgroup_can_count_on_its_share_of_the_l1(threadgroups, misses):
    caches = empty_l1s(load_chip("m3"), 64 * LINE_BYTES, threadgroups, 1)
    twice = packed(np.tile(np.arange(1, 17), 2))
    assert len(through_l1s(caches, twice, [[0, 32]])) == misses


def test_the_l1_fills_only_the_halves_of_a_line_that_are_wanted():
    caches, log = empty_l1s(load_chip("m3"), 64 * LINE_BYTES, 1, 1), TrafficLog(1)
    requests = packed([7, 7, 7, 7, 8], halves=np.array([1, 1, 3, 2, 3]))
    assert len(through_l1s(caches, requests, [[0, 5]], log)) == 3
    assert log.recent[Traffic.HALVES_FILLED] == 4
