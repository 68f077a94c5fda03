import pytest

from sim.sweep.ray.fan_out import next_batch_size


@pytest.mark.parametrize(
    ("run_s", "workers", "sizes"),
    [
        (1 / 16, 2, [4, 16, 16, 16, 16]),
        (1 / 1024, 2, [4, 16, 64, 256, 256]),
        (5, 2, [1, 1, 1, 1, 1]),
        (1 / 8, 1000, [4, 16, 64, 160, 160]),
    ],
)
def test_batches_grow_to_a_second_or_on_a_large_cluster_to_more(run_s, workers, sizes):
    found = [1]
    for _ in sizes:
        found.append(next_batch_size(found[-1], found[-1] * run_s, 2 * workers))

    assert found[1:] == sizes
