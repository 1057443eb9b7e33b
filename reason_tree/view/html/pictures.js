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
const LONG_WORD = /\S{24}/;

function drawText({ text, kind, file, exact }) {
  const lines = () => text.split(/(?<=\n)/).map((line) => element("span", DIFF_LINES.get(line[0]), line));
  const body =
    kind === "prose" ? element("div", "prose", text)
    : scrollable(kind === "diff" ? element("pre", "diff", lines()) : element("pre", "", text));
  return file ? element("div", "", body, fileButtons(file, exact ?? text)) : body;
}

// What is drawn has lost its carriage returns and control codes. These give the text as it is.
function fileButtons(name, text) {
  const [copy, save] = [element("button", "copy", "Copy"), element("button", "download", `Download ${name}`)];
  const status = element("small", "", text.includes("\r\n") ? "Has CRLF line ends, which pasting may change." : "");
  status.setAttribute("role", "status");
  copy.addEventListener("click", () => {
    // Unlike `navigator.clipboard`, this also works in a notebook's sandboxed frame.
    const put = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", put);
    copy.textContent = document.execCommand("copy") ? "Copied" : "Could not copy";
    document.removeEventListener("copy", put);
  });
  save.addEventListener("click", () => {
    const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
    Object.assign(element("a"), { href, download: name }).click();
  });
  return element("div", "buttons file", copy, save, status);
}

function drawTable({ columns, rows }) {
  // Only a long word may be broken, so that it cannot push the next column out of sight.
  const row = (tag, cells) => element("tr", "", cells.map((cell) => element(tag, LONG_WORD.test(cell) && "long", cell)));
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
