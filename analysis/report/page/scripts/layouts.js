// Where SIMD groups lie in a heat map. These follow analysis/detail/lanes.py and grids.py, and tests compare them.
//
// A layout is of some `rows` of a surface's groups. It has a `width`, `height` and `depth` in pixels, and its
// images have every `step`th pixel, `columns` to a row. `paint(valueOf, {z, takesMost, onlyWritten})` adds up
// the values of the groups on each pixel, and `touching(x, y, z)` lists those groups.

import { highest } from "lists";

export const LANES = 32;
const MOST_THREADS = 8192,
  MOST_PIXELS = 2 ** 23,
  LONGEST_SIDE = 16384;
const ceilDiv = (a, b) => Math.ceil(a / b),
  floorDiv = (a, b) => Math.floor(a / b);

export const layoutOf = (place, rows) =>
  place.grids ? gridLayout(place.grids, rows) : laneLayout(place, rows);

function frame(width, height, depth) {
  // One long row is shown wrapped, so only its length counts.
  const step = Math.ceil(
    height === 1
      ? width / MOST_PIXELS
      : Math.max(Math.sqrt((width * height) / MOST_PIXELS), Math.max(width, height) / LONGEST_SIDE),
  );
  const columns = ceilDiv(width, step);
  return { width, height, depth, step, columns, pixels: columns * ceilDiv(height, step) };
}

function laneLayout(place, rows) {
  const { quads, covered, written } = place,
    across = Math.max(Math.ceil(Math.sqrt(rows.length / LANES)), 1);
  const size = quads
    ? frame(place.width, place.height, 1)
    : frame(across * LANES, Math.max(ceilDiv(rows.length, across), 1), 1);

  /** Calls visit(x, y, lane) once for each pixel of the mask. With several samples, a group can hold one twice. */
  function eachPixel(number, mask, visit) {
    const row = rows[number];
    for (let quad = 0; quad < LANES / 4; quad++) {
      let bits = (mask >>> (4 * quad)) & 15;
      const at = quads?.[8 * row + quad];
      for (let earlier = 0; quads && bits && earlier < quad; earlier++) {
        if (quads[8 * row + earlier] === at) bits &= ~(mask >>> (4 * earlier));
      }
      for (let corner = 0; bits >> corner; corner++) {
        const lane = 4 * quad + corner;
        if (!((bits >> corner) & 1)) continue;
        if (quads)
          visit(
            place.x[row] + 2 * (at & 15) + (corner & 1),
            place.y[row] + 2 * (at >> 4) + (corner >> 1),
            lane,
          );
        else visit((number % across) * LANES + lane, floorDiv(number, across), lane);
      }
    }
  }

  // For each mask: the image's pixels, group after group, and how many pixels each group has.
  const reached = new Map();
  function reach(masks) {
    if (!reached.has(masks)) {
      const pixels = new Uint32Array(rows.length * LANES),
        ends = new Uint32Array(rows.length),
        counts = new Uint8Array(rows.length);
      const { step, columns } = size;
      let end = 0,
        count = 0;
      const visit = (x, y) => {
        count++;
        if (step === 1 || (x % step === 0 && y % step === 0)) pixels[end++] = (y / step) * columns + x / step;
      };
      for (let number = 0; number < rows.length; number++) {
        count = 0;
        eachPixel(number, masks[rows[number]], visit);
        [ends[number], counts[number]] = [end, count];
      }
      reached.set(masks, { pixels, ends, counts });
    }
    return reached.get(masks);
  }

  function paint(valueOf, { takesMost, onlyWritten }) {
    const { pixels, ends, counts } = reach(onlyWritten ? written : covered),
      image = new Float32Array(size.pixels);
    for (let number = 0, at = 0; number < rows.length; number++) {
      const value = valueOf(rows[number], counts[number]);
      for (; at < ends[number]; at++)
        image[pixels[at]] = takesMost ? Math.max(image[pixels[at]], value) : image[pixels[at]] + value;
    }
    return image;
  }

  function touching(x, y) {
    const found = [],
      isNear = (at, first) => first <= at && at < first + LANES;
    rows.forEach((row, number) => {
      if (quads ? !isNear(x, place.x[row]) || !isNear(y, place.y[row]) : floorDiv(number, across) !== y)
        return;
      eachPixel(
        number,
        covered[row],
        (ownX, ownY, lane) => ownX === x && ownY === y && found.push({ row, lane }),
      );
    });
    return found;
  }

  return { ...size, pixelName: quads ? "pixel" : "vertex", paint, touching, stoodIn: () => null };
}

function gridLayout(allGrids, rows) {
  const wanted = new Uint8Array(highest(rows, (row) => row) + 1);
  for (const row of rows) wanted[row] = 1;
  const used = allGrids.filter((grid) => grid.rows.some((row) => wanted[row]));
  const bySimdGroup = used.some(({ extent }) => Math.max(extent[0], extent[1]) > MOST_THREADS);
  const grids = used.map((grid) => measured(grid, bySimdGroup));
  const size = frame(
    ...[0, 1, 2].map((axis) =>
      Math.max(
        highest(grids, (grid) => grid.size[axis]),
        1,
      ),
    ),
  );

  /** Calls visit(pixel of the image, the threadgroup there, the index of its SIMD group). */
  function eachPixel(grid, z, visit) {
    const { step, columns } = size,
      found = {};
    for (let y = 0; z < grid.size[2] && y < grid.size[1]; y += step) {
      for (let x = 0; x < grid.size[0]; x += step) {
        grid.locate(x, y, z, found);
        if (found.thread < LANES * grid.simdGroups)
          visit((y / step) * columns + x / step, found.threadgroup, found.thread >> 5);
      }
    }
  }

  function paint(valueOf, { z, takesMost }) {
    const image = new Float32Array(size.pixels),
      combine = takesMost ? Math.max : (a, b) => a + b;
    for (const grid of grids) {
      const byCell = new Float32Array(grid.cellCount);
      grid.rows.forEach(
        (row, at) => wanted[row] && (byCell[grid.cells[at]] = combine(byCell[grid.cells[at]], valueOf(row))),
      );
      eachPixel(
        grid,
        z,
        (pixel, own, index) =>
          (image[pixel] = combine(image[pixel], byCell[grid.sourceOf(own) * grid.simdGroups + index])),
      );
    }
    return image;
  }

  /** 1 where a threadgroup did not run, and shows another's values. Null if all ran. */
  function stoodIn(z) {
    if (!grids.some((grid) => grid.sources)) return null;
    const image = new Uint8Array(size.pixels);
    for (const grid of grids)
      eachPixel(grid, z, (pixel, own) => (image[pixel] |= grid.sourceOf(own) !== own));
    return image;
  }

  function touching(x, y, z) {
    const found = [];
    for (const grid of grids.filter((each) => [x, y, z].every((at, axis) => at < each.size[axis]))) {
      const { threadgroup, thread } = grid.locate(x, y, z, {}),
        source = grid.sourceOf(threadgroup);
      const cell = thread < LANES * grid.simdGroups ? source * grid.simdGroups + (thread >> 5) : -1;
      grid.rows.forEach(
        (row, at) =>
          wanted[row] &&
          grid.cells[at] === cell &&
          found.push({ row, lane: bySimdGroup ? null : thread % LANES, isStandIn: source !== threadgroup }),
      );
    }
    return found;
  }

  return { ...size, pixelName: bySimdGroup ? "SIMD group" : "thread", paint, touching, stoodIn };
}

function measured(grid, bySimdGroup) {
  const { extent, threadgroup, sources } = grid,
    [across, down, layers] = extent.map((threads, axis) => ceilDiv(threads, threadgroup[axis]));
  const simdGroups = ceilDiv(threadgroup[0] * threadgroup[1] * threadgroup[2], LANES);
  const width = bySimdGroup ? ceilDiv(threadgroup[0], LANES) : threadgroup[0],
    height = bySimdGroup ? ceilDiv(simdGroups, width) : threadgroup[1];

  /** Fills `found`, so that a pixel costs no new object. */
  function locate(x, y, z, found) {
    const column = floorDiv(x, width),
      row = floorDiv(y, height),
      innerX = x - column * width,
      innerY = y - row * height;
    found.threadgroup = (floorDiv(z, threadgroup[2]) * down + row) * across + column;
    if (bySimdGroup) found.thread = LANES * (innerY * width + innerX);
    else if (grid.in_quads)
      found.thread = (innerY & ~1) * width + 2 * (innerY & 1) + 2 * (innerX & ~1) + (innerX & 1);
    else {
      // A partial threadgroup packs its threads by its own shape.
      const ownWidth = Math.min(width, extent[0] - column * width),
        ownHeight = Math.min(height, extent[1] - row * height);
      found.thread = ((z % threadgroup[2]) * ownHeight + innerY) * ownWidth + innerX;
    }
    return found;
  }

  return {
    ...grid,
    simdGroups,
    locate,
    cellCount: across * down * layers * simdGroups,
    sourceOf: (own) => (sources ? sources[own] : own),
    size: bySimdGroup ? [across * width, down * height, extent[2]] : extent,
  };
}
