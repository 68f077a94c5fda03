// The runs, how they relate, and the tables of one.

import { chunk, hasChunk } from "chunks";
import { limiterColor } from "colors";
import { notice } from "dom";
import { quoted } from "format";
import { best, compare, distinct, groupBy, sum } from "lists";

export const index = await chunk("index");
export const catalog = new Map(index.counters.map((entry) => [entry.counter, entry]));

const shares = groupBy(index.encoders, (row) => row.run);
index.runs.forEach((run, number) => Object.assign(run, { number, shares: shares.get(number) }));
export const soundRuns = index.runs.filter((run) => run.status === "ok");
export const scenarios = groupBy(soundRuns, (run) => run.scenario);

// The commonest limiters get the clearest colours.
const weight = (rows) => sum(rows, (row) => row.gpu_time_us / index.runs[row.run].gpu_time_us);
const byLimiter = [...groupBy(index.encoders, (row) => row.top_limiter)].map(([name, rows]) => [
  name,
  weight(rows),
]);
for (const [limiter] of byLimiter.sort((a, b) => b[1] - a[1])) limiterColor(limiter);

export const CHIP = { name: "chip", of: (run) => run.chip, isSet: () => true };
const settings = index.settings.map(({ name, values, is_set }) => ({
  name,
  of: (run) => values[run.number],
  isSet: (run) => is_set[run.number],
}));
const swept = new Map();

/** The parameters and chip fields in which a scenario's runs differ. Each has a name, and `of(run)`. */
export function sweptFields(scenario) {
  if (!swept.has(scenario)) {
    const runs = index.runs.filter((run) => run.scenario === scenario);
    swept.set(
      scenario,
      settings.filter((field) => runs.some(field.isSet) && distinct(runs.map(field.of)).length > 1),
    );
  }
  return swept.get(scenario);
}

export const valuesOf = (field, runs) => distinct(runs.map(field.of)).sort(compare);

export const settingsText = (run) =>
  sweptFields(run.scenario)
    .filter((field) => field.of(run) !== null)
    .map((field) => `${field.name}=${field.of(run)}`)
    .join(" ");

/** 0 if two runs agree in these fields, and under 1 if they differ only where each has its own chip's value. */
export const distance = (a, b, fields) =>
  sum(fields, (field) => (field.of(a) === field.of(b) ? 0 : field.isSet(a) || field.isSet(b) ? 1 : 0.001));

/** The run most like `run`, of those among `runs`. */
export function nearest(run, runs) {
  const fields = sweptFields(runs[0].scenario);
  return best(runs, (other) => -distance(run, other, fields) - (other.chip === run.chip ? 0 : 100));
}

/** The same work on each chip that has it. */
export function onEachChip(run) {
  const fields = sweptFields(run.scenario);
  const alike = scenarios.get(run.scenario).filter((other) => distance(run, other, fields) < 1);
  return [...groupBy(alike, CHIP.of).values()]
    .map((runs) => nearest(run, runs))
    .sort((a, b) => a.cores - b.cores || compare(a.chip, b.chip));
}

/** Of a row of `pass_resources`. */
export const isWritten = (use) => ["store", "write"].includes(use.producing_action);
export const isWasted = (use) => isWritten(use) && use.is_consumed === false;

export const isIncluded = (run) => hasChunk(`run/${run.run_id}`);

/** A run's tables by their names in SQL, or null if the report has no room for them. */
export async function tablesOf(run) {
  if (!isIncluded(run)) return null;
  const [ofTrace, ofRun] = await Promise.all([chunk(`trace/${run.trace_id}`), chunk(`run/${run.run_id}`)]);
  const byEncoder = (rows) => {
    const groups = groupBy(rows, (row) => row.encoder);
    return (encoder) => groups.get(encoder) ?? [];
  };
  return {
    ...ofTrace,
    ...ofRun,
    commandsOf: byEncoder(ofRun.commands),
    drawsOf: byEncoder(ofTrace.draws),
    resourcesOf: byEncoder(ofTrace.pass_resources),
    resourceNamed: new Map(ofTrace.resources.map((row) => [row.resource, row])),
  };
}

/** The rows of `pipelines` that an encoder, or one of its commands, runs: the costliest first. */
export function functionsOf(tables, encoder, command = null) {
  const own = (rows) =>
    rows.filter((row) => row.encoder === encoder && (command === null || row.command === command));
  const names = new Set([
    ...own(tables.drawsOf(encoder)).flatMap((draw) => [draw.vertex_pipeline, draw.fragment_pipeline]),
    ...own(tables.commandsOf(encoder))
      .filter((row) => row.kind === "dispatch")
      .map((row) => row.pipeline),
    ...own(tables.timeline)
      .filter((row) => row.kind === "shader")
      .map((row) => row.pipeline),
  ]);
  return tables.pipelines.filter((row) => names.has(row.pipeline));
}

/** With its frame, if there are several. */
export const encoderName = (tables, encoder) =>
  tables.encoders[encoder].label +
  (tables.encoders.at(-1).frame > 0 ? ` (frame ${tables.encoders[encoder].frame})` : "");

export const commandLine = (command, run, ...more) =>
  ["tilesim", command, quoted(index.folder), "--run", run.run_id.slice(0, 12), ...more].join(" ");

export const notIncluded = (run) =>
  notice(
    "This report has only the overview of this run. To write one that has all of it:",
    commandLine("report", run),
  );

export const noDetail = (what) =>
  notice(
    `This run was stored without detail, so it has no ${what}. Repeat it with \`tilesim run\`, or with ` +
      "`tilesim sweep --detail`, into the same folder, and then:",
    `tilesim report ${quoted(index.folder)}`,
  );
