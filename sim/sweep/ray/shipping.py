"""Pickles that carry a user's classes whole, for machines that have none of the user's files."""

import sys

from ray import cloudpickle

from sim.sweep.custom import Custom


def pack(value: object, custom: Custom) -> bytes:
    modules = [sys.modules[name] for name in custom.modules if name in sys.modules]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)  # type: ignore[no-untyped-call]
    try:
        return bytes(cloudpickle.dumps(value))  # type: ignore[no-untyped-call]
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)  # type: ignore[no-untyped-call]
