"""The ids of stored things. Each is a hash of all that decides the thing, so equal ids mean equal rows."""

import json
from collections.abc import Mapping

from sim.cache import BUNDLED_INPUTS, ENGINE_FOLDERS, digest, engine_digest, source_digest

_ID_DIGITS = 32


def model_version() -> str:
    return source_digest(*ENGINE_FOLDERS, without=BUNDLED_INPUTS)[:16]


def content_id(*parts: object) -> str:
    """For values that JSON can hold. The order of a mapping's keys does not count."""
    return digest(json.dumps(parts, sort_keys=True))[:_ID_DIGITS]


def point_id(scenario: str, params: Mapping[str, object], chip: str, overrides: Mapping[str, object]) -> str:
    """What stays the same when a shader is edited. Of the runs of one point, one is the latest."""
    return content_id(scenario, params, chip, overrides)


def trace_id(workload_digest: str, profile: str, exact: bool) -> str:
    return content_id(workload_digest, profile, exact, engine_digest())


def run_id(point: str, work: object, hardware: object) -> str:
    """`work` covers the trace and the shader text; `hardware` the chip's values and the user's classes."""
    return content_id(point, work, hardware, model_version())
