// `Bars`: labelled rows of spans on one axis, which may be a clock.

const KINDS = ["marked", "clash", "solid", "muted", "unknown"];
const FEW_TIMES = 8;
const MAX_TIMES = 2000;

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

function spansOf({ start, end, rows, key }) {
  return rows.map(([row, spans]) =>
    spans
      .filter(([from, to]) => to >= start && from <= end)
      .map(([from, to, kind, label]) => ({ row, from, to, label, kind: KINDS.includes(kind) ? kind : "solid" }))
      .map((span) => ({ ...span, what: span.label || key[span.kind] })),
  );
}

function drawChart(bars, clock) {
  const { start, end, rows, key, legend } = bars;
  const percent = (value) => Math.min(Math.max(((value - start) / (end - start || 1)) * 100, 0), 100);
  const chart = element("div", "chart");
  spansOf(bars).forEach((spans, at) => {
    const track = element("div", "track");
    for (const { from, to, kind, label, what } of spans) {
      const bar = track.appendChild(element("span", `span ${kind}`));
      if (kind === "marked" && label && label !== key.marked) bar.append(element("span", "", label));
      bar.style.left = `min(${percent(from)}%, 100% - 5px)`;
      bar.style.width = `${percent(to) - percent(from)}%`;
      bar.onpointerenter = () => (bar.title = clock ? `${what}: ${clock.stretch(from, to)} ${clock.zone}` : (what ?? ""));
    }
    chart.append(element("div", "", rows[at][0]), track);
  });
  const ticks = clock ? clock.ticks(start, end) : bars.ticks;
  if (ticks.length) {
    const axis = chart.appendChild(element("div", "axis"));
    for (const [value, text] of ticks) {
      axis.appendChild(element("span", percent(value) > 99 ? "late" : "", text)).style.left = `${percent(value)}%`;
    }
    tickThinner.observe(axis);
  }
  const entries = Object.entries(key).map(([kind, meaning]) =>
    element("span", "", element("span", "track", element("span", `span ${kind}`)), meaning),
  );
  if (entries.length || legend) chart.append(element("div", "aside key", entries, legend));
  return chart;
}

// Each stretch once, with all the rows that it is in.
function stretchesOf(bars, kinds) {
  const found = new Map();
  for (const span of spansOf(bars).flat().filter(({ kind }) => kinds.includes(kind))) {
    const name = JSON.stringify([span.from, span.to, span.kind, span.what]);
    if (!found.has(name)) found.set(name, { ...span, rows: [] });
    found.get(name).rows.push(span.row);
  }
  return [...found.values()].sort((a, b) => a.from - b.from || a.to - b.to);
}

// A pointer shows one bar's times. This list serves a finger, a keyboard and a screen reader.
function drawTimes(bars, clock) {
  const stretches = stretchesOf(bars, ["marked", "clash", "solid"]);
  const list = element("details", "times", element("summary", "", "Exact times"));
  const fill = () => {
    const rows = stretches.slice(0, MAX_TIMES).map(({ from, to, kind, what, rows }) => [
      clock.stretch(from, to),
      kind === "clash" && what !== "clash" ? `clash: ${what}` : what,
      rows.join(", "),
    ]);
    if (stretches.length > MAX_TIMES) rows.push([`and ${stretches.length - MAX_TIMES} more`]);
    list.replaceChildren(list.firstChild, drawTable({ columns: ["When", "What", "Who"], rows }));
  };
  list.open = stretches.length <= FEW_TIMES;
  if (list.open) fill();
  else list.addEventListener("toggle", fill, { once: true });
  return stretches.length ? [list] : [];
}

// The zone last chosen, which every chart follows.
let chosenZone = OWN_ZONE;

function drawBars(bars) {
  if (bars.zone === null) return drawChart(bars, null);
  const [range, body] = [element("span", "range"), element("div")];
  const menu = element("select", "zone");
  menu.setAttribute("aria-label", "Time zone");
  for (const zone of new Set([OWN_ZONE, chosenZone, bars.zone, "UTC"].filter(Clock.knows))) {
    menu.add(new Option(zone === OWN_ZONE ? `${zone} (yours)` : zone, zone));
  }
  menu.draw = () => {
    const clock = new Clock(bars.zone && chosenZone);
    if (![...menu.options].some(({ value }) => value === chosenZone)) menu.add(new Option(chosenZone));
    menu.value = chosenZone;
    range.textContent = clock.stretch(bars.start, bars.end);
    body.replaceChildren(drawChart(bars, clock), ...drawTimes(bars, clock));
  };
  menu.addEventListener("change", () => {
    chosenZone = menu.value;
    for (const each of document.querySelectorAll("select.zone")) each.draw();
  });
  menu.draw();
  return element("div", "", element("p", "aside when", range, bars.zone ? menu : ""), body);
}

// The answer's times in the reader's own zone, if they are few and read differently there.
function inOwnZone(bars) {
  const marked = bars.shape === "Bars" && bars.zone ? stretchesOf(bars, ["marked"]) : [];
  if (!marked.length || marked.length > FEW_TIMES) return [];
  const [own, stated] = [new Clock(OWN_ZONE), new Clock(Clock.knows(bars.zone) ? bars.zone : "UTC")];
  const differs = ({ from, to }) => own.stretch(from, to) !== stated.stretch(from, to);
  const named = ({ from, to, label }) => `${label && `${label}: `}${own.stretch(from, to)} ${OWN_ZONE}`;
  return marked.some(differs) ? marked.map(named) : [];
}
