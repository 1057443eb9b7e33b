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
  refutes: ["!", view.label === "unverified" ? "a reply that seems to beat it" : "the reply that beats it", "refutes"],
  rejected: ["⊘", "rejected by the verifier", "rejected"],
  open: ["○", "undecided", "open"],
};

// A fate is the branch's. The opponent's reply that beats a branch is not itself refuted.
const fateOf = ({ fate, opponent }) => (opponent && fate === "refuted" ? "refutes" : fate);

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

function standing(node) {
  const meaning = FATES[fateOf(node)][1];
  if (!node.opponent || node.fate === "refuted") return meaning;
  if (node.fate === "survived" && view.outcome === "solved") return "a defence that does not save the opponent";
  return `the opponent's reply · branch: ${meaning}`;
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
    return [mark(fateOf(node)), element("span", "said", side(node), action, " ", note), ...score];
  }

  function steps(title, listed, rest) {
    const buttons = listed.map((node) => {
      const button = element("button", "", mark(fateOf(node)), " ", element("span", "action", clip(node.action, 48)));
      button.addEventListener("click", () => {
        tree.select(node);
        bringIntoSight();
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
    const title = element("h3", "", mark(fateOf(node)), " ", side(node), element("span", "action", node.action));
    const sequels = node.children.slice(0, MAX_SEQUELS);
    byId("node").replaceChildren(
      element("div", "", title, element("p", "aside", facts.join(" · ")), element("p", "note", node.note)),
      element("div", "pictures", pictures(node.pictures)),
      ...steps(sequels[0]?.opponent ? "Replies" : "Then", sequels, node.children.length - sequels.length),
      ...steps("Back to", crumbs, node.depth - crumbs.length),
    );
    showPlace(node);
  }

  // On a narrow screen the node is drawn below the tree, where its picture may be out of sight.
  function bringIntoSight() {
    const [top, picture] = [document.querySelector("aside"), byId("node").querySelector("figure")];
    const hidden = (picture ?? top).getBoundingClientRect().bottom + 8 - innerHeight;
    const above = top.getBoundingClientRect().top;
    if (above >= byId("tree").getBoundingClientRect().bottom - 1) scrollBy(0, Math.min(Math.max(hidden, 0), above));
  }

  // All that a proof has to answer: each reply along the surviving branch, then our move after it.
  const stands = (node) => !node.parent || node.fate === "survived" || line.has(node);
  const stops = depthFirst(nodes[0], stands).filter((node) => node.parent && (node.opponent || stands(node)));
  const replies = new Map(stops.filter((node) => node.opponent).map((node, at) => [node, at + 1]));
  const noun = view.outcome === "solved" ? ["Defence", "defences"] : ["Reply", "replies"];
  depthFirst(nodes[0], () => true).forEach((node, place) => (node.place = place));

  function showPlace(node) {
    const [at, answered] = [replies.get(node), stands(node) && replies.get(node.parent)];
    byId("place").textContent =
      at ? `${noun[0]} ${at} of ${replies.size}`
      : answered ? `Answer to ${noun[0].toLowerCase()} ${answered} of ${replies.size}`
      : `${replies.size} ${replies.size === 1 ? noun[0].toLowerCase() : noun[1]} shown`;
  }

  function walk(forwards) {
    const { place } = tree.selected;
    const stop = forwards
      ? stops.find((node) => node.place > place) ?? stops[0]
      : stops.findLast((node) => node.place < place) ?? stops.at(-1);
    if (!stop.open) tree.toggle(stop);
    tree.select(stop);
    bringIntoSight();
  }

  const tree = new Tree(byId("tree"), nodes, { drawRow, onSelect: showNode, onChoose: bringIntoSight });
  const present = Object.keys(FATES).filter((fate) => nodes.some((node) => fateOf(node) === fate));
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
    if (replies.size && /^[np]$/i.test(key) && !altKey && !ctrlKey && !metaKey) walk(key.toLowerCase() === "n");
  });
  byId("walk").hidden = byId("walk-keys").hidden = !replies.size;
  byId("search").hidden = false;
  tree.openOnly((node) => line.has(node));
  tree.select([...line][1] ?? nodes[0]);
}

function showOwnTime() {
  const times = view.top.flatMap((place) => inOwnZone(view.pictures[place]));
  const row = element("div", "", element("dt", "", "Your time"), element("dd", "own", times.join("\n")));
  if (times.length) document.querySelector(".answer")?.closest("dl > div").after(row);
}

byId("overview").append(...pictures(view.top));
byId("save").href = URL.createObjectURL(new Blob([byId("result").textContent], { type: "application/json" }));
if (view.nodes.length > 1 || view.nodes[0]?.pictures.length) showTree(view.nodes);
if (!byId("overview").querySelector(":scope > p")) showOwnTime(); // Unless a picture is broken.
