"""A prediction's range of error, from how the validation suite's measurements lay around theirs."""

import csv
import functools
from pathlib import Path

import numpy as np

from sim.replay.pricing.rays import traces_rays
from sim.trace import Trace

RECORDED = Path(__file__).with_name("accuracy.csv")  # written by `tilesim validate --record`
LONG_US = 2000  # shorter runs often execute at a reduced clock
QUANTILES = (0.05, 0.95)
_LEAST_CASES = 10


def kind_of(trace: Trace) -> str:
    if any(traces_rays(pipeline.program) for pipeline in trace.pipelines):
        return "rays"  # of which the suite has no case
    return "render" if any(encoder.kind == "render" for encoder in trace.encoders) else "compute"


def error_range_us(kind: str, time_us: float) -> tuple[float, float] | tuple[None, None]:
    """It always holds the prediction itself."""
    if not (ratios := ratios_like(kind, time_us > LONG_US, RECORDED)):
        return None, None
    low, high = np.quantile(ratios, QUANTILES).tolist()
    return time_us * min(low, 1), time_us * max(high, 1)


@functools.cache
def ratios_like(kind: str, is_long: bool, recorded: Path) -> tuple[float, ...]:
    """Measured over predicted time. Short and long runs are pooled if there are too few of one length."""
    with recorded.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["status"] == "ok" and row["kind"] == kind]
    times = [[float(row[name]) for name in ("measured_us", "predicted_us", "host_us")] for row in rows]
    # A time that is mostly the host's says little of the GPU's.
    on_gpu = [
        (measured / predicted, predicted - host)
        for measured, predicted, host in times
        if predicted > 2 * host
    ]
    alike = [(ratio, gpu_us) for ratio, gpu_us in on_gpu if (gpu_us > LONG_US) == is_long]
    enough: list[tuple[float, float]] = next(
        (each for each in (alike, on_gpu) if len(each) >= _LEAST_CASES), []
    )
    return tuple(ratio for ratio, _ in enough)
