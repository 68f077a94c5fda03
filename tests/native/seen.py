"""For comparing two ways to execute the same work."""

import numpy as np

from scenarios.files.chips import load_chip
from sim.execute import execute, profile_of
from tests.support import dispatch, workload_of


def kernel_of(source, buffers, threads, threadgroup=64, function="k", **settings):
    command = dispatch({name: name for name in buffers}, threads, threadgroup, function)
    return workload_of(source, buffers, [{"compute": "test", "dispatches": [command]}], **settings)


def all_that_is_seen(workload):
    stored = (each for each in workload.textures if each.storage.name != "MEMORYLESS")
    keep = [each.name for each in (*workload.buffers, *stored)]
    execution = execute(workload, True, keep, profile_of(workload, load_chip("m3")))
    seen = dict(execution.outputs)
    for number, stage in enumerate(each.trace for each in execution.trace.stages):
        seen[number, "sites"] = np.concatenate([*stage.site_passes, *stage.site_fewest_passes])
        seen[number, "statistics"] = stage.statistics
        for name, table in stage.recording._asdict().items():
            # By field, since padding holds anything.
            seen |= {(number, name, field): table[field] for field in table.dtype.names or ()} or {
                (number, name): table
            }
    return {key: array.tobytes() for key, array in seen.items()}
