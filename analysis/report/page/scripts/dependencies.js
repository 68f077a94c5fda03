// The dependency viewer: its modes, filter, search and pins. graph.js draws it.

import { chunk, hasChunk, imageUrl } from "chunks";
import { fill, h, menu, notice, refill, search, segments } from "dom";
import { count, number } from "format";
import { zoomButtons } from "gestures";
import { createGraph } from "graph";
import { createInspector } from "inspector";
import { groupBy, mentions } from "lists";
import { isWasted } from "runs";
import { remember, select, state } from "state";

const MODES = {
  All: () => true,
  Synchronization: (edge) => edge.is_wait,
  "Data Flow": (edge) => edge.kind === "data_flow",
};
const kept = { trace: null, mode: "All", filter: "All passes", text: "", pins: new Set(), view: null };

export async function mount(root, { run, tables, signal }) {
  if (!tables.passes.length) return void fill(root, notice("This run has no passes."));
  if (kept.trace !== run.trace_id)
    Object.assign(kept, { trace: run.trace_id, text: "", pins: new Set(), view: {} });
  const graph = createGraph(tables, await thumbnailsOf(run, signal), kept.view),
    inspector = createInspector(run, tables);
  const pins = h(".links"),
    tally = h("span.muted"),
    drawn = tables.graph.nodes.length;
  const uses = (pass, test) => tables.resourcesOf(pass.encoder).some((use) => test(use.resource));
  const matches = () =>
    !kept.text.trim()
      ? []
      : tables.passes
          .slice(0, drawn)
          .filter(
            (pass) =>
              mentions(kept.text, pass.label, pass.command_buffer) ||
              uses(pass, (resource) => mentions(kept.text, resource)),
          );
  const FILTERS = {
    "All passes": () => () => true,
    "Linked to the selection": () =>
      state.encoder === null
        ? () => true
        : linkedTo(state.encoder, tables.dependencies.filter(MODES[kept.mode])),
    "Search matches": () => (pass) => !kept.text.trim() || found.has(pass),
    "With pinned resources": () => (pass) => uses(pass, (resource) => kept.pins.has(resource)),
    "With insights": () => (pass) => tables.insights.some((insight) => insight.label === pass.label),
    "On the critical path": () => (pass) =>
      tables.critical_path.some((step) => step.encoder === pass.encoder),
    "With unused work": () => (pass) => !pass.is_needed || tables.resourcesOf(pass.encoder).some(isWasted),
  };
  let found = new Set(),
    shownEncoder = null;

  function show() {
    found = new Set(matches());
    tally.textContent = kept.text.trim() ? `${number(found.size)} found` : "";
    refill(
      pins,
      [...kept.pins].map((resource) =>
        h(
          "span.pin",
          h("button.link", { onclick: () => select({ resource }) }, resource),
          h("button.quiet", { "aria-label": `Unpin ${resource}`, onclick: () => pin(resource) }, "×"),
        ),
      ),
      state.resource !== null &&
        !kept.pins.has(state.resource) &&
        h("button", { onclick: () => pin(state.resource) }, `Pin ${state.resource}`),
    );
    graph.show({ showsEdge: MODES[kept.mode], showsPass: FILTERS[kept.filter](), found, pins: kept.pins });
  }

  function pin(resource) {
    if (!kept.pins.delete(resource)) kept.pins.add(resource);
    show();
  }

  const set = (field) => remember(kept, field, show);
  const finder = search("Find a pass or resource", kept.text, set("text"));
  finder.addEventListener("keydown", (event) => {
    const passes = [...found],
      next = passes.find((pass) => pass.encoder > (state.encoder ?? -1)) ?? passes[0];
    if (event.key === "Enter" && next) select({ encoder: next.encoder });
  });
  const named = (options) => Object.keys(options).map((name) => [name, name]),
    unused = tables.resources.filter((row) => !row.is_used);
  fill(
    root,
    h(
      ".toolbar",
      segments("Mode", named(MODES), kept.mode, set("mode")),
      menu("Show", named(FILTERS), kept.filter, set("filter")),
      finder,
      tally,
      pins,
      h("span.spacer"),
      zoomButtons(graph.camera),
    ),
    h(
      ".split",
      h(
        ".stack",
        graph.element,
        h(
          ".footer",
          h("span.keyed", h("span.edge-key"), "Data flow"),
          h("span.keyed", h("span.edge-key.dashed"), "Order without data"),
          h("span.keyed", h("span.flag", "!"), "Insight"),
          unused.length > 0 && h("span.badge.warning", count(unused.length, "unused resource")),
          drawn < tables.passes.length &&
            h(
              "span.badge.warning",
              `Only the first ${number(drawn)} of ${number(tables.passes.length)} passes are drawn`,
            ),
          h("span.spacer"),
          h("span.hint", "Zoom in for resources and their actions, and further for their details."),
        ),
      ),
      inspector.element,
    ),
  );
  graph.start();
  return () => {
    show();
    if (state.encoder !== shownEncoder) graph.reveal(state.encoder);
    shownEncoder = state.encoder;
    inspector.update();
  };
}

/** A test for the passes that lead to an encoder, or follow from it. */
function linkedTo(encoder, edges) {
  const follow = (from, to) => {
    const next = groupBy(edges, (edge) => edge[from]),
      reached = new Set([encoder]);
    for (const each of reached) for (const edge of next.get(each) ?? []) reached.add(edge[to]);
    return reached;
  };
  const ends = ["producer_encoder", "consumer_encoder"],
    later = follow(...ends),
    earlier = follow(...ends.reverse());
  return (pass) => later.has(pass.encoder) || earlier.has(pass.encoder);
}

/** Gives a function from an encoder to the addresses of its pictures, colour first. */
async function thumbnailsOf(run, signal) {
  if (!run.has_detail || !hasChunk(`thumbnails/${run.trace_id}`)) return () => [];
  const [{ pictures }, files] = await Promise.all(
    ["detail", "thumbnails"].map((name) => chunk(`${name}/${run.trace_id}`)),
  );
  const byEncoder = groupBy(pictures, (row) => row.encoder),
    urls = {};
  return (encoder) =>
    (byEncoder.get(encoder) ?? []).map((row) => ({
      ...row,
      url: () => (urls[row.picture] ??= imageUrl(files[row.picture], signal)),
    }));
}
