// Draws one graph. Dagre lays it out; of a large graph, it gets only the blocks around a focus.
"use strict";

/** Layout takes more than linear time, and nobody reads more at once. */
const MAX_BLOCKS = 40;
/** How many blocks of a larger graph are drawn beside its focus. */
const CONTEXT = 8;
/** A block with more neighbours, such as an interpreter's dispatch, would fill the picture with unrelated ones. */
const MAX_NEIGHBOURS = 6;
const MAX_COLUMNS = 48;
const MAX_KNOWN = 3;
const MAX_CODE = 6;
const COLUMN_WIDTH = 7.25;
const LINE_HEIGHT = 15;
const PADDING = 8;
/** Below this, text cannot be read. */
const LEGIBLE_SCALE = 0.62;

/** @type {(text: string, columns: number) => string} */
const clipped = (text, columns) => (text.length > columns ? text.slice(0, columns - 1) + "…" : text);

/**
 * The focus, and the first blocks that a search from it meets, along arrows and against them.
 * @param {Graph} graph
 * @param {number[]} focus
 */
function blocksAround(graph, focus) {
  const neighbours = new Map(graph.nodes.map((block) => [block.id, block.arrows.map((arrow) => arrow.to)]));
  for (const block of graph.nodes) for (const arrow of block.arrows) neighbours.get(arrow.to)?.push(block.id);
  const met = new Set(focus.slice(0, MAX_BLOCKS));
  const most = met.size + CONTEXT;
  for (const id of met) {
    const near = neighbours.get(id) ?? [];
    if (near.length > MAX_NEIGHBOURS && id !== focus[0]) continue;
    for (const next of near) if (met.size < most && neighbours.has(next)) met.add(next);
  }
  return graph.nodes.filter((block) => met.has(block.id));
}

/**
 * The start of one of a mark's paths. Blocks keep their numbers, so both sides of an optimization tend to agree on it.
 * @param {Mark} mark
 */
function firstPath({ nodes, arrows }) {
  const entered = new Set(arrows.map(([, target]) => target));
  const path = new Set([arrows.find(([source]) => !entered.has(source))?.[0] ?? nodes[0]]);
  for (const id of path) {
    const arrow = arrows.find(([source]) => source === id);
    if (arrow && path.size < CONTEXT / 2) path.add(arrow[1]);
  }
  return [...path];
}

/**
 * The lines in a block's box, each with its class.
 * @param {Block} block
 * @param {number} hidden how many of its arrows lead to blocks that are not drawn
 */
function boxLines(block, hidden) {
  const code = block.code.map(([text]) => text.split("\n")[0].replace(/, (align \d|![a-z]).*/, ""));
  if (code.length > MAX_CODE) code.splice(2, code.length - MAX_CODE + 1, `… ${code.length - MAX_CODE + 1} more`);
  return [
    ["label", block.label + (block.copy ? " (copy)" : "")],
    ...block.known.slice(0, MAX_KNOWN).map((text) => ["known", text]),
    ...code.map((text) => ["code", text]),
    ...(hidden > 0 ? [["label", `↓ ${hidden} not drawn`]] : []),
  ].map(([kind, text]) => ({ kind, text: clipped(text, MAX_COLUMNS) }));
}

/**
 * A smooth line near the points that dagre chose, and its head.
 * @param {Spot[]} points
 */
function arrowShapes(points) {
  const [before, end] = points.slice(-2);
  const bends = points.slice(1, -1).map((point, index) => {
    const next = points[index + 2];
    return `Q${point.x},${point.y} ${(point.x + next.x) / 2},${(point.y + next.y) / 2}`;
  });
  const angle = (Math.atan2(end.y - before.y, end.x - before.x) * 180) / Math.PI;
  return [
    svg("path", { class: "line", d: `M${points[0].x},${points[0].y} ${bends.join(" ")} L${end.x},${end.y}` }),
    svg("path", { class: "head", d: "M1,0 L-10,-5 L-10,5 Z", transform: `translate(${end.x},${end.y}) rotate(${angle})` }),
  ];
}

/** A graph that can be dragged and zoomed. */
class Figure {
  /**
   * @param {Graph} graph
   * @param {Mark} mark
   * @param {boolean} isCloseUp whether the mark matters more than the rest, so that little else is to be drawn
   * @param {(block: Block) => void} inspect is told of the block that is chosen
   */
  constructor(graph, mark, isCloseUp, inspect) {
    this.isWhole = graph.nodes.length <= (isCloseUp ? CONTEXT : MAX_BLOCKS);
    this.graph = graph;
    this.mark = mark;
    this.inspect = inspect;
    this.camera = { x: 0, y: 0, scale: 1 };
    this.size = { width: 1, height: 1 };
    this.drawing = svg("g");
    this.canvas = svg("svg", { role: "group", "aria-label": `Graph ${graph.title}` }, [this.drawing]);
    this.extent = html("span");
    const caption = html("figcaption", {}, [html("b", {}, [graph.title]), this.extent, ...this.controls()]);
    this.element = html("figure", {}, [this.canvas, caption]);
    this.listen();
  }

  controls() {
    const options = this.graph.nodes.map((block) => html("option", { value: block.id }, [clipped(block.label, 16)]));
    const goTo = html("select", { "aria-label": "Go to a block" }, [html("option", { hidden: "" }, ["go to"]), ...options]);
    goTo.addEventListener("change", () => this.choose(this.graph.nodes[goTo.selectedIndex - 1], true));
    const fit = html("button", {}, ["fit"]);
    fit.addEventListener("click", () => this.look([], 0));
    return [goTo, fit];
  }

  listen() {
    this.canvas.addEventListener("pointermove", (event) => {
      if (event.buttons === 1) this.move(event.movementX, event.movementY, 1);
    });
    this.canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const { left, top } = this.canvas.getBoundingClientRect();
      const factor = Math.exp(-event.deltaY / 500);
      const [x, y] = [event.clientX - left - this.camera.x, event.clientY - top - this.camera.y];
      this.move(x * (1 - factor), y * (1 - factor), factor);
    });
  }

  /** @type {(right: number, down: number, factor: number) => void} */
  move(right, down, factor) {
    const { x, y, scale } = this.camera;
    this.camera = { x: x + right, y: y + down, scale: scale * factor };
    this.drawing.setAttribute("transform", `translate(${x + right},${y + down}) scale(${scale * factor})`);
  }

  /**
   * Shows the whole drawing, unless that needs less than the scale `least`; then as many of the boxes as fit.
   * @param {Box[]} boxes
   * @param {number} least
   */
  look(boxes, least) {
    const { width, height } = this.canvas.getBoundingClientRect();
    const caption = 34;
    const fitting = Math.min(1.1, width / this.size.width, (height - caption) / this.size.height);
    const scale = Math.max(fitting, least);
    /** @type {(room: number, whole: number, spans: number[][]) => number} */
    const offset = (room, whole, spans) => {
      if (whole * scale <= room + 1) return (room - whole * scale) / 2;
      const [low, high] = [Math.min(...spans.flat()), Math.max(...spans.flat())];
      const [start, end] = (high - low) * scale <= room ? [low, high] : spans[0];
      return Math.max(room - whole * scale, Math.min(0, (room - (start + end) * scale) / 2));
    };
    const x = offset(width, this.size.width, boxes.map((box) => [box.x - box.width / 2, box.x + box.width / 2]));
    const y = offset(height - caption, this.size.height, boxes.map((box) => [box.y - box.height / 2, box.y + box.height / 2]));
    this.camera = { x, y: y + caption, scale };
    this.move(0, 0, 1);
  }

  /** Draws the graph around its mark. The figure must be in the page. */
  start() {
    const marked = this.graph.nodes.map((block) => block.id).filter((id) => this.mark.nodes.includes(id));
    const isScattered = marked.length > MAX_BLOCKS / 2 && !this.isWhole;
    const focus = isScattered ? firstPath(this.mark) : marked;
    if (this.graph.nodes.length > 0) this.draw(focus.length > 0 ? focus : [this.graph.nodes[0].id]);
  }

  /** @type {(block: Block, moves: boolean) => void} */
  choose(block, moves) {
    if (moves) this.draw([block.id]);
    this.drawing.querySelector(".chosen")?.classList.remove("chosen");
    this.drawing.querySelector(`[data-id="${block.id}"]`)?.classList.add("chosen");
    this.inspect(block);
  }

  /** @param {number[]} focus */
  draw(focus) {
    const blocks = this.isWhole ? this.graph.nodes : blocksAround(this.graph, focus);
    const drawn = new Set(blocks.map((block) => block.id));
    const layout = new dagre.graphlib.Graph().setGraph({ nodesep: 24, ranksep: 30, marginx: 12, marginy: 12 });
    const boxes = blocks.map((block) => {
      const lines = boxLines(block, block.arrows.filter((arrow) => !drawn.has(arrow.to)).length);
      const width = Math.max(...lines.map((line) => line.text.length)) * COLUMN_WIDTH + 2 * PADDING;
      layout.setNode(String(block.id), { width, height: lines.length * LINE_HEIGHT + 1.5 * PADDING });
      return { block, lines };
    });
    const arrows = blocks.flatMap(({ id, arrows }) => arrows.filter(({ to }) => drawn.has(to)).map((arrow) => ({ id, arrow })));
    for (const { id, arrow } of arrows) {
      const width = clipped(arrow.label, 12).length * COLUMN_WIDTH;
      // Dagre keeps a heavy edge short and straight.
      const weight = this.isMarked(id, arrow) ? 8 : 1;
      layout.setEdge(String(id), String(arrow.to), { width, height: width && 12, labeloffset: 4, weight });
    }
    dagre.layout(layout);
    this.size = layout.graph();
    this.drawing.replaceChildren(
      ...arrows.map(({ id, arrow }) => this.arrow(id, arrow, layout.edge(String(id), String(arrow.to)))),
      ...boxes.map(({ block, lines }) => this.box(block, lines, layout.node(String(block.id)))),
    );
    const isPart = blocks.length < this.graph.nodes.length;
    this.extent.textContent = isPart ? `${blocks.length} of ${this.graph.nodes.length} blocks` : "";
    this.look(focus.filter((id) => drawn.has(id)).map((id) => layout.node(String(id))), LEGIBLE_SCALE);
  }

  /** @type {(from: number, arrow: Arrow) => boolean} */
  isMarked(from, arrow) {
    return this.mark.arrows.some(([source, target]) => source === from && target === arrow.to);
  }

  /** @type {(from: number, arrow: Arrow, route: Partial<Spot> & { points: Spot[] }) => SVGElement} */
  arrow(from, arrow, route) {
    const place = { x: route.x ?? 0, y: (route.y ?? 0) + 4, "text-anchor": "middle" };
    return svg("g", { class: `arrow${this.isMarked(from, arrow) ? " marked" : ""}${arrow.possible ? "" : " never"}` }, [
      svg("title", {}, [arrow.possible ? arrow.known.join("\n") : "never taken"]),
      ...arrowShapes(route.points),
      svg("text", place, [clipped(arrow.label, 12)]),
    ]);
  }

  /** @type {(block: Block, lines: { kind: string, text: string }[], box: Box) => SVGElement} */
  box(block, lines, { x, y, width, height }) {
    const kinds = `node${this.mark.nodes.includes(block.id) ? " marked" : ""}${block.copy ? " copy" : ""}`;
    const transform = `translate(${x - width / 2},${y - height / 2})`;
    const element = svg("g", { class: kinds, transform, tabindex: 0, "data-id": block.id }, [
      svg("rect", { class: "box", width, height, rx: 5 }),
      ...lines.map(({ kind, text }, row) => svg("text", { class: kind, x: PADDING, y: 2 + (row + 1) * LINE_HEIGHT }, [text])),
    ]);
    element.addEventListener("focus", () => this.choose(block, false));
    element.addEventListener("dblclick", () => this.choose(block, true));
    return element;
  }
}
