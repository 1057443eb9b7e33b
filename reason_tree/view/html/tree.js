// The collapsible tree: a flat list of rows, each made when it is first shown. Nothing here
// recurses, so a tree may be as deep as it is large.

const MAX_INDENT = 14;
const BLOCK = 100; // Rows stand in blocks, and a block that is out of sight is not laid out.

function depthFirst(root, enter) {
  const listed = [];
  for (const waiting = [root]; waiting.length; ) {
    const node = waiting.pop();
    listed.push(node);
    if (enter(node)) for (let i = node.children.length; i--; ) waiting.push(node.children[i]);
  }
  return listed;
}

class Tree {
  constructor(container, nodes, { drawRow, onSelect, onChoose }) {
    Object.assign(this, { container, nodes, drawRow, onSelect, onChoose, shown: [], selected: null });
    container.addEventListener("click", (event) => this.click(event));
    container.addEventListener("keydown", (event) => this.press(event));
  }

  row(node) {
    if (!node.row) {
      const siblings = node.parent?.children ?? [node];
      const row = element("div", `row ${node.fate}`, element("span", "twist"), this.drawRow(node));
      row.firstChild.setAttribute("aria-hidden", true);
      row.id = `node-${node.id}`;
      row.style.setProperty("--indent", Math.min(node.depth, MAX_INDENT));
      row.setAttribute("role", "treeitem");
      row.setAttribute("aria-selected", false);
      row.setAttribute("aria-level", node.depth + 1);
      row.setAttribute("aria-setsize", siblings.length);
      row.setAttribute("aria-posinset", node.rank + 1);
      node.row = row;
    }
    return node.row;
  }

  // Touches only the blocks that change.
  refresh() {
    this.shown = depthFirst(this.nodes[0], (node) => node.open);
    const rows = this.shown.map((node) => {
      const row = this.row(node);
      const open = node.children.length ? String(Boolean(node.open)) : null;
      if (row.getAttribute("aria-expanded") !== open) row.setAttribute("aria-expanded", open);
      return row;
    });
    const blocks = this.container.children;
    while (blocks.length > Math.ceil(rows.length / BLOCK)) this.container.lastChild.remove();
    for (let first = 0; first < rows.length; first += BLOCK) {
      const block = blocks[first / BLOCK] ?? this.container.appendChild(element("div", "block"));
      const [wanted, held] = [rows.slice(first, first + BLOCK), [...block.children]];
      if (wanted.length !== held.length || wanted.some((row, i) => row !== held[i])) block.replaceChildren(...wanted);
    }
    let nearest = this.selected;
    while (nearest && !nearest.row.isConnected) nearest = nearest.parent;
    if (nearest !== this.selected) this.select(nearest);
  }

  openOnly(isOpen) {
    for (const node of this.nodes) node.open = isOpen(node);
    this.refresh();
  }

  toggle(node) {
    node.open = !node.open;
    this.refresh();
  }

  select(node) {
    if (!node) return;
    this.selected?.row.setAttribute("aria-selected", false);
    this.selected = node;
    if (!node.row?.isConnected) {
      for (let above = node.parent; above; above = above.parent) above.open = true;
      this.refresh();
    }
    node.row.setAttribute("aria-selected", true);
    this.container.setAttribute("aria-activedescendant", node.row.id);
    this.onSelect(node);
    // Rows that come into sight take their real height a frame later.
    this.reveal();
    requestAnimationFrame(() => requestAnimationFrame(() => this.reveal()));
  }

  // Scrolls the tree alone; `scrollIntoView` would move the page as well.
  reveal() {
    const pane = this.container.getBoundingClientRect();
    const row = this.selected.row.getBoundingClientRect();
    this.container.scrollTop += Math.min(row.top - pane.top - 6, Math.max(row.bottom - pane.bottom + 6, 0));
  }

  click({ target }) {
    const node = this.nodes[target.closest(".row")?.id.slice("node-".length)];
    if (!node) return;
    // Only the arrow folds a branch: a click on a move asks to see more of it.
    if (target.matches(".twist") || !node.open) this.toggle(node);
    this.select(node);
    if (!target.matches(".twist")) this.onChoose();
  }

  press(event) {
    const node = this.selected;
    const at = this.shown.indexOf(node);
    const move = (by) => this.select(this.shown[Math.min(Math.max(at + by, 0), this.shown.length - 1)]);
    const act = new Map([
      ["ArrowDown", () => move(1)],
      ["ArrowUp", () => move(-1)],
      ["PageDown", () => move(15)],
      ["PageUp", () => move(-15)],
      ["Home", () => move(-Infinity)],
      ["End", () => move(Infinity)],
      ["ArrowRight", () => (node.open ? this.select(node.children[0]) : this.toggle(node))],
      ["ArrowLeft", () => (node.open && node.children.length ? this.toggle(node) : this.select(node.parent))],
      ["Enter", () => this.toggle(node)],
      [" ", () => this.toggle(node)],
    ]).get(event.key);
    if (act && !event.altKey && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      act();
      this.selected.row.scrollIntoView({ block: "nearest" });
    }
  }
}
