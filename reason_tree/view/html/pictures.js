"use strict";
// The contract's pictures. Strings become text nodes and numbers become lengths; nothing is markup.

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children.flat()) made.append(child instanceof Node ? child : String(child ?? ""));
  return made;
}

function scrollable(made) {
  made.tabIndex = 0;
  return made;
}

const DIFF_LINES = new Map([["+", "added"], ["-", "removed"], ["@", "hunk"]]);

function drawText({ text, kind }) {
  if (kind === "prose") return element("div", "prose", text);
  if (kind !== "diff") return scrollable(element("pre", "", text));
  const lines = text.replace(/\n$/, "").split("\n");
  return scrollable(element("pre", "diff", lines.map((line) => element("span", DIFF_LINES.get(line[0]), line))));
}

function drawTable({ columns, rows }) {
  const row = (tag, cells) => element("tr", "", cells.map((cell) => element(tag, "", cell)));
  const head = element("thead", "", row("th", columns));
  const body = element("tbody", "", rows.map((cells) => row("td", cells)));
  return scrollable(element("div", "sheet", element("table", "", head, body)));
}

function drawGrid({ cells, row_labels, column_labels, marked }) {
  const table = element("table");
  const widest = (sizes) => sizes.reduce((a, b) => Math.max(a, b), 1);
  table.style.setProperty("--columns", widest(cells.map((row) => row.length)));
  table.style.setProperty("--letters", widest(cells.flat().map((cell) => [...String(cell)].length)));
  const places = new Set(marked.map(String));
  cells.forEach((row, y) => {
    const drawn = row.map((cell, x) => {
      // The selector keeps a symbol from turning into an emoji.
      const square = element("td", (x + y) % 2 ? "dark" : "", element("span", "", cell && `${cell}\ufe0e`));
      if (places.has(`${y},${x}`)) square.classList.add("marked");
      // Unicode's hollow pieces would let the square show through: lay their solid twins beneath.
      if (/^[♔-♙]$/.test(cell)) square.dataset.fill = `${String.fromCharCode(cell.charCodeAt(0) + 6)}\ufe0e`;
      return square;
    });
    table.append(element("tr", "", element("th", "", row_labels[y]), drawn));
  });
  table.append(element("tr", "", ["", ...column_labels].map((label) => element("th", "", label))));
  return table;
}

const tickThinner = new ResizeObserver((entries) => {
  for (const { target: axis } of entries) {
    if (!axis.isConnected) tickThinner.unobserve(axis);
    const bounds = axis.getBoundingClientRect();
    const boxes = [...axis.children].map((tick) => [tick, tick.getBoundingClientRect()]);
    let edge = -Infinity;
    for (const [tick, box] of boxes) {
      const fits = box.left >= edge && box.right <= bounds.right + 1;
      tick.style.visibility = fits ? "" : "hidden";
      if (fits) edge = box.right;
    }
  }
});

function drawBars({ start, end, rows, ticks, legend }) {
  const percent = (value) => Math.min(Math.max(((value - start) / (end - start || 1)) * 100, 0), 100);
  const chart = element("div", "chart");
  for (const [label, spans] of rows) {
    const track = element("div", "track");
    for (const [from, to, kind] of spans.filter(([from, to]) => to >= start && from <= end)) {
      const bar = track.appendChild(element("span", `span ${kind === "muted" || kind === "marked" ? kind : "solid"}`));
      bar.style.left = `min(${percent(from)}%, 100% - 5px)`;
      bar.style.width = `${percent(to) - percent(from)}%`;
    }
    chart.append(element("div", "", label), track);
  }
  if (ticks.length) {
    const axis = chart.appendChild(element("div", "axis"));
    for (const [value, text] of ticks) {
      axis.appendChild(element("span", percent(value) > 99 ? "late" : "", text)).style.left = `${percent(value)}%`;
    }
    tickThinner.observe(axis);
  }
  if (legend) chart.append(element("div", "aside", legend));
  return chart;
}

const SHAPES = new Map([["Text", drawText], ["Table", drawTable], ["Grid", drawGrid], ["Bars", drawBars]]);

function drawPicture(picture) {
  try {
    const body = SHAPES.get(picture.shape)(picture);
    const caption = picture.title ? [element("figcaption", "", picture.title)] : [];
    return element("figure", picture.shape.toLowerCase(), caption, body);
  } catch {
    return element("p", "aside", "This picture could not be drawn.");
  }
}
