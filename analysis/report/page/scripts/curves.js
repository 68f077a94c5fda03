// Time against any swept field, with a curve for each value of another. The rest stay as in the chosen run.
// The points of a sample differ in every field, so they make no curves, and are all shown.

import { categoryColor, themeColor } from "colors";
import { h, menu, refill, toggle } from "dom";
import { limiterName, time, timeUnit } from "format";
import { compare, groupBy, highest } from "lists";
import { createPlot, plain } from "plots";
import { CHIP, distance, nearest, scenarios, settingsText, sweptFields, valuesOf } from "runs";
import { change, remember } from "state";

const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "x", "star", "triangle-down"];
const CHIP_TRAITS = ["cores", "clock_mhz", "dram_gb_s"];
const MOST_TICKS = 16,
  MOST_SERIES = 12;
const kept = { x: null, by: null, isLog: false };

/** Null if the scenario has one run. */
export function createCurves(run, signal) {
  const runs = scenarios.get(run.scenario),
    swept = sweptFields(run.scenario);
  const fields = [...swept, CHIP].filter((field) => valuesOf(field, runs).length > 1);
  if (!fields.length) return null;
  const traits = CHIP_TRAITS.filter(
    (name) => fields.includes(CHIP) && !swept.some((field) => field.name === name),
  ).map((name) => ({ name, of: (each) => each[name], follows: CHIP }));
  const axes = [
    ...fields.filter((field) => field !== CHIP),
    ...traits,
    ...fields.filter((field) => field === CHIP),
  ];
  const plot = createPlot("Sweep", signal, (id) => change({ run: id })),
    controls = h(".controls"),
    hint = h("p.hint");

  function draw() {
    const x = axes.find((field) => field.name === kept.x) ?? axes[0],
      along = x.follows ?? x;
    const others = fields.filter((field) => field !== along);
    const by = others.find((field) => field.name === kept.by) ?? others.at(-1),
      held = others.filter((field) => field !== by);
    const options = (list) => list.map((field) => [field.name, field.name]);
    refill(
      controls,
      menu("Against", options(axes), x.name, remember(kept, "x", draw)),
      by && menu("A curve for each", options(others), by.name, remember(kept, "by", draw)),
      toggle("Log scales", kept.isLog, remember(kept, "isLog", draw)),
    );
    const isScattered = !runs.some(
      (each) => along.of(each) !== along.of(run) && distance(run, each, others) < 1,
    );
    const scope = isScattered
      ? `No run differs from this one in ${along.name} alone, so all are shown. `
      : held.length
        ? `With ${held.map((field) => `${field.name} = ${field.of(run)}`).join(", ")}. `
        : "";
    hint.textContent = `${scope}Click a point to go to its run.`;

    const alike = runs.filter(
        (each) => (isScattered || distance(run, each, held) < 1) && x.of(each) !== null,
      ),
      values = valuesOf(x, alike);
    const hasSeries = Boolean(by) && (!isScattered || valuesOf(by, alike).length <= MOST_SERIES);
    const isNumeric = values.every((value) => typeof value === "number");
    const [unit, unitName] = timeUnit(highest(alike, (each) => each.gpu_time_us));
    const series = [...groupBy(alike, (each) => hasSeries && by.of(each))].sort(([a], [b]) => compare(a, b));
    const traces = series.map(([name, own], number) => {
      const points = isScattered
        ? own
        : [...groupBy(own, along.of).values()]
            .map((same) => nearest(run, same))
            .sort((a, b) => compare(x.of(a), x.of(b)));
      // Different chips are not one curve, whatever they share.
      const isCurve = isNumeric && !isScattered && !x.follows,
        isLabelled = x.follows && !isScattered && !number;
      return {
        type: "scatter",
        name: plain(name),
        customdata: points.map((each) => each.run_id),
        mode: isCurve ? "lines+markers" : isLabelled ? "markers+text" : "markers",
        x: points.map((each) => (isNumeric ? x.of(each) : values.indexOf(x.of(each)))),
        y: points.map((each) => each.gpu_time_us / unit),
        text: points.map((each) => plain(each.chip)),
        textposition: "top center",
        cliponaxis: false,
        hoverinfo: "text",
        hovertext: points.map(
          (each) =>
            `<b>${plain(each.chip)}</b> ${plain(settingsText(each))}<br>${time(each.gpu_time_us)} · ${plain(limiterName(each.top_limiter))}`,
        ),
        line: { color: categoryColor(number), width: points.includes(run) ? 3 : 1.5 },
        marker: {
          color: categoryColor(number),
          symbol: SYMBOLS[number % SYMBOLS.length],
          size: points.map((each) => (each === run ? 13 : 8)),
          opacity: 1,
          line: { color: themeColor("ink"), width: points.map((each) => (each === run ? 2 : 0)) },
        },
      };
    });
    const ticks = !isNumeric
      ? { tickvals: values.map((_, at) => at), ticktext: values.map(plain) }
      : values.length <= MOST_TICKS && !x.follows && { tickvals: values };
    return plot.draw(traces, {
      showlegend: hasSeries,
      legend: { title: { text: plain(by?.name) } },
      margin: { l: 8, r: 24, t: 24, b: 8 },
      xaxis: {
        title: { text: plain(x.name) },
        type: kept.isLog && isNumeric && values[0] > 0 ? "log" : "linear",
        zeroline: false,
        ...ticks,
      },
      yaxis: {
        title: { text: `GPU time (${unitName})` },
        type: kept.isLog ? "log" : "linear",
        rangemode: "tozero",
      },
    });
  }

  return { controls, element: [plot.element, hint], draw };
}
