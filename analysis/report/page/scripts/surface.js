// The heat maps of a surface: the SIMD groups of one stage of an encoder. As analysis/detail/heat_maps.py.

import { LANES, layoutOf } from "layouts";
import { groupBy } from "lists";

/** Of one command or pipeline, if they are not null. Gives {layout, values(map, z), groupsAt(x, y, z)}. */
export function scopeOf(surface, runId, { command, pipeline }) {
  const { groups, paths } = surface,
    costs = surface.costs[runId];
  const uses = surface.uses.filter(
    (use) =>
      [null, use.command].includes(command) && [null, use.pipeline, use.command_pipeline].includes(pipeline),
  );
  // Commands that repeat share their groups, which name the first.
  const sharing = groupBy(uses, (use) => use.first_command),
    usesOf = (row) => sharing.get(groups.command[row]);
  const rows = Uint32Array.from(groups.command.keys()).filter(usesOf),
    layout = layoutOf(surface.place, rows);

  const inactive = (path) => 1 - paths.lanes[path] / LANES;
  const masked = (path) =>
    (paths.lanes[path] * paths.instructions[path] - paths.active_instructions[path]) /
    Math.max(LANES * paths.instructions[path], 1);
  // Each takes a path, a group, and the number of its pixels.
  const amounts = {
    execution_cost: (path) => costs.total[path],
    alu_cost: (path) => costs.alu[path],
    non_alu_cost: (path) => costs.total[path] - costs.alu[path],
    ray_tracing_latency: (path) => costs.rays[path],
    cost_per_pixel: (path, _, pixels) => costs.total[path] / pixels,
    instruction_count: (path) => paths.instructions[path],
    overdraw: () => 1,
  };
  const shares = {
    thread_divergence: (path) => inactive(path) + masked(path),
    control_flow_divergence: masked,
    inactive_threads: inactive,
    helper_threads: (_, row) => groups.helper_lanes[row] / LANES,
  };
  // Even a function with no instructions touches its pixels.
  const weight = (path) => Math.max(paths.instructions[path], 1);
  const total = (measure, options) =>
    layout.paint((row, pixels) => measure(groups.path[row], row, pixels) * usesOf(row).length, options);
  let slice = {};

  /** NaN where no group was. Those of the last slice are kept. */
  function values(map, z) {
    if (slice.z !== z) slice = { z, whole: total(weight, { z }), maps: {} };
    return (slice.maps[map] ??= paint(map, slice));
  }

  function paint(map, { z, whole }) {
    if (map === "draw_id") {
      return layout
        .paint((row) => usesOf(row).at(-1).command + 1, { z, takesMost: true, onlyWritten: true })
        .map((value) => (value ? value - 1 : NaN));
    }
    const isShare = map in shares;
    const image = total(isShare ? (path, row) => shares[map](path, row) * weight(path) : amounts[map], {
      z,
      onlyWritten: map === "overdraw",
    });
    for (let at = 0; at < image.length; at++)
      image[at] = !whole[at] ? NaN : isShare ? image[at] / whole[at] : image[at];
    return image;
  }

  /** The groups that cost less, and half of those that cost the same. */
  function percentileOf(cost) {
    let below = 0,
      all = 0;
    for (const row of rows) {
      const own = costs.total[groups.path[row]],
        stoodFor = groups.weight[row] * usesOf(row).length;
      below += own < cost ? stoodFor : own === cost ? stoodFor / 2 : 0;
      all += stoodFor;
    }
    return (100 * below) / Math.max(all, 1);
  }

  /** The costliest first. */
  function groupsAt(x, y, z) {
    const percentiles = new Map();
    return layout
      .touching(x, y, z)
      .map(({ row, ...more }) => {
        const path = groups.path[row],
          cost = costs.total[path];
        if (!percentiles.has(cost)) percentiles.set(cost, percentileOf(cost));
        return {
          ...more,
          ...usesOf(row)[0],
          repeats: usesOf(row).length,
          simd_group: groups.simd_group[row],
          path: paths.path[path],
          cost_ns: cost,
          percentile: percentiles.get(cost),
          instructions: paths.instructions[path],
          lanes: paths.lanes[path],
          helper_lanes: groups.helper_lanes[row],
          divergence: shares.thread_divergence(path),
        };
      })
      .sort((a, b) => b.percentile - a.percentile || a.simd_group - b.simd_group);
  }

  return { layout, values, groupsAt };
}
