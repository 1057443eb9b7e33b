// Puts the page together: the overview, the tree, the selected node, and the walk through replies.

const byId = (id) => document.getElementById(id);
const view = JSON.parse(byId("view").textContent);
const pictures = (places) => places.map((place) => drawPicture(view.pictures[place]));

const MAX_CRUMBS = 12;
const MAX_SEQUELS = 60;

// A branch that survived a search has a tick only if the verifier accepted it as the answer.
const SURVIVOR =
  view.outcome === "solved" ? ["✓", "survived", "proved"]
  : view.label === "unverified" ? ["→", "best so far, unproven", "guess"]
  : view.label === "underdetermined" ? ["→", "still possible", "stands"]
  : ["→", "main line", "line"];
const FATES = {
  survived: SURVIVOR,
  refuted: ["✗", view.label === "unverified" ? "beaten, unproven" : "refuted", "refuted"],
  rejected: ["⊘", "rejected by the verifier", "rejected"],
  open: ["○", "undecided", "open"],
};

function mark(fate) {
  const [sign, meaning, style] = FATES[fate];
  const made = element("span", `mark ${style}`, sign);
  made.setAttribute("role", "img");
  made.setAttribute("aria-label", meaning);
  return made;
}

function link(nodes) {
  nodes.forEach((node, id) => {
    const parent = nodes[node.parent] ?? null;
    Object.assign(node, { id, parent, children: [], depth: parent ? parent.depth + 1 : 0 });
    parent?.children.push(node);
  });
  for (const { children } of nodes) {
    children.sort((a, b) => (b.fate === "survived") - (a.fate === "survived"));
    children.forEach((child, rank) => (child.rank = rank));
  }
  nodes[0].rank = 0;
}

function mainLine(root) {
  const line = [root];
  const follows = (node) => node && (node.fate === "survived" || view.outcome === "refuted");
  while (follows(line.at(-1).children[0])) line.push(line.at(-1).children[0]);
  return line;
}

const clip = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
const figure = (score) => String(Math.abs(score) < 1e4 ? Number(score.toPrecision(4)) : Math.round(score));

// A fate is the branch's. It is not the opponent's move that survived, or that was refuted.
function standing({ fate, opponent }) {
  if (opponent && fate === "survived" && view.outcome === "solved") return "a defence that does not save the opponent";
  return opponent ? `the opponent's reply · branch: ${FATES[fate][1]}` : FATES[fate][1];
}

// For a folded branch with no note of its own: how its first line goes on, and how that ends.
function sequel(node) {
  const steps = [];
  for (; node.children.length && steps.length < 6; node = node.children[0]) {
    steps.push(clip(node.children[0].action, 60));
  }
  return steps.length ? `then ${steps.join(", ")}${node.note && ": "}${node.note}` : "";
}

function showTree(nodes) {
  link(nodes);
  const scored = new Set(nodes.slice(1).map((node) => node.score).filter((score) => score !== null)).size > 1;
  const line = new Set(mainLine(nodes[0]));
  const side = (node) => (node.opponent ? [element("span", "side", "opponent"), " "] : []);

  function drawRow(node) {
    const action = element("span", "action", clip(node.action, 300));
    const note = element("span", node.note ? "note" : "note sequel", clip(node.note || sequel(node), 400));
    const score = scored && node.score !== null ? [element("span", "score", figure(node.score))] : [];
    return [mark(node.fate), element("span", "said", side(node), action, " ", note), ...score];
  }

  function steps(title, listed, rest) {
    const buttons = listed.map((node) => {
      const button = element("button", "", mark(node.fate), " ", element("span", "action", clip(node.action, 48)));
      button.addEventListener("click", () => {
        tree.select(node);
        byId("tree").focus({ preventScroll: true });
      });
      return button;
    });
    const more = rest > 0 ? [element("small", "", `and ${rest} more`)] : [];
    return listed.length ? [element("div", "steps", element("small", "", title), buttons, more)] : [];
  }

  function showNode(node) {
    const crumbs = [];
    for (let above = node.parent; above && crumbs.length < MAX_CRUMBS; above = above.parent) crumbs.unshift(above);
    const facts = [standing(node), ...(scored && node.score !== null ? [`score ${figure(node.score)}`] : [])];
    const title = element("h3", "", mark(node.fate), " ", side(node), element("span", "action", node.action));
    const sequels = node.children.slice(0, MAX_SEQUELS);
    byId("node").replaceChildren(
      element("div", "", title, element("p", "aside", facts.join(" · ")), element("p", "note", node.note)),
      element("div", "pictures", pictures(node.pictures)),
      ...steps(sequels[0]?.opponent ? "Replies" : "Then", sequels, node.children.length - sequels.length),
      ...steps("Back to", crumbs, node.depth - crumbs.length),
    );
    showPlace(node);
  }

  // The opponent's replies along the surviving branch: all that a proof has to answer.
  const order = depthFirst(nodes[0], (node) => !node.parent || node.fate === "survived" || line.has(node));
  const replies = order.filter((node) => node.opponent);
  const noun = view.outcome === "solved" ? ["Defence", "defences"] : ["Reply", "replies"];
  depthFirst(nodes[0], () => true).forEach((node, place) => (node.place = place));

  function showPlace(node) {
    const at = replies.indexOf(node) + 1;
    const count = `${replies.length} ${replies.length === 1 ? noun[0].toLowerCase() : noun[1]}`;
    byId("place").textContent = at ? `${noun[0]} ${at} of ${replies.length}` : `${count} shown`;
  }

  function walk(forwards) {
    const { place } = tree.selected;
    const reply = forwards
      ? replies.find((node) => node.place > place) ?? replies[0]
      : replies.findLast((node) => node.place < place) ?? replies.at(-1);
    if (reply && !reply.open) tree.toggle(reply);
    tree.select(reply);
  }

  const tree = new Tree(byId("tree"), nodes, { drawRow, onSelect: showNode });
  const present = Object.keys(FATES).filter((fate) => nodes.some((node) => node.fate === fate));
  byId("legend").append(
    ...present.map((fate) => element("span", "", mark(fate), ` ${FATES[fate][1]}`)),
    ...(scored ? [element("span", "", "scores only guide the search")] : []),
    ...(view.omitted ? [element("span", "", `${view.omitted} more nodes are not shown`)] : []),
  );
  byId("expand").addEventListener("click", () => tree.openOnly(() => true));
  byId("collapse").addEventListener("click", () => tree.openOnly((node) => line.has(node)));
  byId("next").addEventListener("click", () => walk(true));
  byId("previous").addEventListener("click", () => walk(false));
  document.addEventListener("keydown", ({ key, altKey, ctrlKey, metaKey }) => {
    if (/^[np]$/i.test(key) && !altKey && !ctrlKey && !metaKey) walk(key.toLowerCase() === "n");
  });
  byId("walk").hidden = byId("walk-keys").hidden = !replies.length;
  byId("search").hidden = false;
  tree.openOnly((node) => line.has(node));
  tree.select([...line][1] ?? nodes[0]);
}

byId("overview").append(...pictures(view.top));
byId("save").href = URL.createObjectURL(new Blob([byId("result").textContent], { type: "application/json" }));
if (view.nodes.length > 1 || view.nodes[0]?.pictures.length) showTree(view.nodes);
