// The sidebar of the timeline, the counters and the dependencies: all about what is selected.

import { limiterLabel } from "colors";
import { badge, facts, fill, h, link, meter, section } from "dom";
import { bytes, count, joined, number, percent, share, size, time, words } from "format";
import { insightCard } from "insights";
import { groupBy, highest, sum } from "lists";
import { encoderName, functionsOf, isWritten, onEachChip } from "runs";
import { change, select, state } from "state";

const MOST_ITEMS = 60;
const VIEWS = {
  timeline: "Timeline",
  counters: "Counters",
  "heat-maps": "Heat maps",
  shaders: "Shaders",
  dependencies: "Dependencies",
};

/** Gives {element, update}. */
export function createInspector(run, tables) {
  const element = h("aside.inspector", { "aria-label": "Selection" });
  function update() {
    const describe =
      state.resource !== null
        ? ofResource
        : state.heap !== null
          ? ofHeap
          : state.command !== null
            ? ofCommand
            : state.encoder !== null
              ? ofEncoder
              : ofRun;
    fill(element, describe(tables, run)).scrollTop = 0;
  }
  return { element, update };
}

const title = (kind, name, ...badges) =>
  h(".title", h("span.muted", kind), h("h2", name), h(".links", badges));
const item = (main, aside, note) =>
  h("li", h(".heading", main, aside && h("span.muted", aside)), note && h(".muted", note));
const encoderLink = (tables, encoder) => link(encoderName(tables, encoder), () => select({ encoder }));
const resourceLink = (resource, part = null) =>
  link(joined(resource, part), () => change({ resource, part, heap: null }));
const limiterOf = (row) =>
  row.top_limiter && [limiterLabel(row.top_limiter), ` ${percent(row.top_limiter_percent)}`];
const otherViews = () =>
  h(
    ".links",
    Object.entries(VIEWS)
      .filter(([view]) => view !== state.view)
      .map(([view, name]) => link(name, () => change({ view }))),
  );

function list(name, rows, describe) {
  return (
    rows.length > 0 &&
    section(
      name,
      h(
        "ul.items",
        rows.slice(0, MOST_ITEMS).map(describe),
        rows.length > MOST_ITEMS && h("li.muted", `and ${number(rows.length - MOST_ITEMS)} more`),
      ),
    )
  );
}

function insightsAbout(tables, run, isAbout) {
  const found = tables.insights.filter(isAbout);
  return (
    found.length > 0 &&
    section(
      "Insights",
      found.slice(0, MOST_ITEMS).map((insight) => insightCard(insight, run)),
    )
  );
}

const resourceItem = (row) =>
  item(h("span", resourceLink(row.resource), !row.is_used && badge("unused", "warning")), bytes(row.bytes));

function ofRun(tables, run) {
  const longest = [...tables.encoders].sort((a, b) => b.gpu_time_us - a.gpu_time_us);
  const heaps = [
    ...groupBy(
      tables.resources.filter((row) => row.heap !== null),
      (row) => row.heap,
    ),
  ];
  return [
    title(run.chip, run.scenario),
    facts(
      ["GPU time", time(run.gpu_time_us)],
      ["Top limiter", limiterOf(run)],
      ["Encoders", number(longest.length)],
      ["Commands", number(tables.commands.length)],
      ["Resources", bytes(sum(tables.resources, (row) => row.bytes))],
    ),
    state.view === "dependencies"
      ? [
          list("Heaps", heaps, ([heap, own]) =>
            item(
              link(heap, () => select({ heap })),
              count(own.length, "resource"),
            ),
          ),
          list(
            "Resources",
            [...tables.resources].sort((a, b) => a.is_used - b.is_used),
            resourceItem,
          ),
        ]
      : list("Longest encoders", longest, (row) =>
          item(
            encoderLink(tables, row.encoder),
            meter(row.gpu_time_us / longest[0].gpu_time_us, time(row.gpu_time_us)),
          ),
        ),
  ];
}

function ofEncoder(tables, run) {
  const { encoder } = state,
    row = tables.encoders[encoder],
    pass = tables.passes[encoder];
  const span = (stage) =>
    row[`${stage}start_us`] !== null && `${time(row[`${stage}start_us`])} to ${time(row[`${stage}end_us`])}`;
  const chips = onEachChip(run).filter((each) => each.shares?.[encoder]?.label === row.label);
  const slowest = highest(chips, (each) => each.shares[encoder].gpu_time_us);
  const neighbours = (name, own, other) =>
    list(
      name,
      [
        ...groupBy(
          tables.dependencies.filter((edge) => edge[own] === encoder),
          (edge) => edge[other],
        ),
      ],
      ([number, edges]) =>
        item(
          encoderLink(tables, number),
          null,
          edges.map((edge) => h("div", edgeText(edge))),
        ),
    );
  return [
    title(
      `${words(row.kind)} encoder ${encoder}`,
      row.label,
      pass?.is_needed === false && badge("no output needs it", "warning"),
      row.is_estimated && badge("estimated", "warning"),
      tables.critical_path.some((step) => step.encoder === encoder) && badge("on the critical path"),
    ),
    otherViews(),
    facts(
      ["GPU time", `${time(row.gpu_time_us)} (${share(row.gpu_time_us / run.gpu_time_us)})`],
      ["Top limiter", limiterOf(row)],
      ["Main stall", words(row.top_stall)],
      ["Runs from", span("")],
      ["Vertex stage", span("vertex_")],
      ["Fragment stage", span("fragment_")],
      ["Size", size(pass?.width, pass?.height)],
      ["Samples", pass?.samples > 1 && pass.samples],
      ["Command buffer", row.command_buffer],
      ["Commands", number(tables.commandsOf(encoder).length)],
    ),
    chips.length > 1 &&
      list("On each chip", chips, (each) =>
        item(
          link(each.chip, () => change({ run: each.run_id })),
          meter(each.shares[encoder].gpu_time_us / slowest, time(each.shares[encoder].gpu_time_us)),
        ),
      ),
    shaders(tables),
    neighbours("Producers", "consumer_encoder", "producer_encoder"),
    neighbours("Consumers", "producer_encoder", "consumer_encoder"),
    list("Resources", tables.resourcesOf(encoder), (use) =>
      item(resourceLink(use.resource, use.view), actionsText(use), use.role),
    ),
    insightsAbout(tables, run, (insight) => insight.label === row.label),
  ];
}

export const edgeText = (edge) => joined(edge.resource ?? edge.primitive, edge.cause.replaceAll("_", " "));
const actionsText = (use) => [use.consuming_action, use.producing_action].filter(Boolean).join(", ");

function shaders(tables) {
  return list("Shaders", functionsOf(tables, state.encoder, state.command), (row) =>
    item(
      link(row.pipeline, () => change({ view: "shaders", pipeline: row.pipeline, file: null, line: null })),
      row.stage,
      joined(count(row.registers, "register"), `occupancy up to ${percent(row.max_theoretical_occupancy)}`),
    ),
  );
}

function ofCommand(tables, run) {
  const { encoder, command } = state,
    isOwn = (row) => row.encoder === encoder && row.command === command;
  const row = tables.commandsOf(encoder).find(isOwn),
    draw = tables.drawsOf(encoder).find(isOwn);
  const traffic = (use) =>
    joined(
      `${bytes(use.llc_bytes_read)} read`,
      `${bytes(use.bytes_read)} missed the LLC`,
      `${bytes(use.bytes_written)} written`,
    );
  return [
    title(`${words(row.kind)} ${command}`, row.label),
    otherViews(),
    facts(
      ["Encoder", encoderLink(tables, encoder)],
      ["Pipeline", row.pipeline],
      ["GPU time", time(row.gpu_time_us)],
      ["Top limiter", limiterOf(row)],
      ["Main stall", words(row.top_stall)],
      ["Occupancy limit", words(row.occupancy_limit)],
      ["Opacity", words(draw?.opacity)],
      ["Depth", draw && joined(draw.depth_compare, draw.depth_write && "written")],
      ["Tiles", draw && number(draw.tiles)],
    ),
    list("Bound resources", tables.command_resources.filter(isOwn), (use) => {
      const resource = tables.resourceNamed.get(use.resource);
      return item(
        resourceLink(use.resource),
        joined(resource?.format ?? resource?.kind, resource && bytes(resource.bytes)),
        traffic(use),
      );
    }),
    list(
      "Attachments",
      tables.resourcesOf(encoder).filter((use) => use.is_attachment),
      (use) => item(resourceLink(use.resource, use.view), use.role),
    ),
    shaders(tables),
    insightsAbout(tables, run, isOwn),
  ];
}

function ofResource(tables, run) {
  const row = tables.resourceNamed.get(state.resource),
    uses = tables.pass_resources.filter((use) => use.resource === row.resource);
  const own = uses.filter((use) => state.part === null || use.view === null || use.view === state.part);
  const useItem = (use) =>
    item(encoderLink(tables, use.encoder), actionsText(use), joined(use.role, use.view));
  const views = [
    ...groupBy(
      uses.filter((use) => use.view !== null),
      (use) => use.view,
    ),
  ];
  return [
    title(
      words(row.kind),
      joined(row.resource, state.part),
      !row.is_used && badge("unused", "warning"),
      row.is_output && badge("output"),
    ),
    facts(
      ["Bytes", bytes(row.bytes)],
      ["Format", row.format],
      ["Size", size(row.width, row.height, row.depth)],
      ["Type", row.texture_type],
      ...["slices", "levels", "samples"].map((name) => [words(name), row[name] > 1 && row[name]]),
      ["Storage", row.storage],
      ["Usage", row.usage],
      ["Compression", row.kind === "texture" && row.compression],
      ["Not lossless because", row.why_not_lossless],
      ["Hazards", row.is_tracked ? "tracked" : "untracked"],
      ["Heap", row.heap !== null && link(row.heap, () => select({ heap: row.heap }))],
    ),
    list("Producers", own.filter(isWritten), useItem),
    list(
      "Consumers",
      own.filter((use) => ["load", "read"].includes(use.consuming_action)),
      useItem,
    ),
    list(
      "Only in tile memory",
      own.filter((use) => use.producing_action === "dontCare" && use.consuming_action !== "load"),
      useItem,
    ),
    list("Views", views, ([part, same]) => item(resourceLink(row.resource, part), bytes(same[0].bytes))),
    insightsAbout(tables, run, (insight) => insight.resource === row.resource),
  ];
}

function ofHeap(tables) {
  const own = tables.resources.filter((row) => row.heap === state.heap);
  return [
    title("Heap", state.heap),
    facts(
      ["Its resources", bytes(sum(own, (row) => row.bytes))],
      ["Hazards", own[0].is_tracked ? "tracked, as one resource" : "untracked"],
    ),
    list("Resources", own, resourceItem),
  ];
}
