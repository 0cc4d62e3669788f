// Shows one function or finding: its graphs, what was done to it, and the block that is chosen.
"use strict";

const LEGEND =
  "Click a block for its ranges, relations and source, and double-click to draw the graph around it. Drag to move, " +
  "scroll to zoom. Orange marks paths, a blue block is a copy, and a dashed arrow is never taken.";

/** @type {(title: string, lines: (Node | string)[][]) => HTMLElement[]} */
const passage = (title, lines) =>
  lines.length === 0 ? [] : [html("h2", {}, [title]), html("pre", {}, lines.flatMap((line) => [...line, "\n"]))];

/** @param {string} text */
const known = (text) => html("span", { class: "known" }, [text]);

/** @param {SourceLine} line */
const quotation = (line) => [html("span", { class: "place" }, [line.place]), "  " + line.text];

/** @param {Block} block */
function blockDetails(block) {
  const edges = block.arrows.flatMap((arrow) =>
    (arrow.possible ? arrow.known : ["never taken"]).map((fact) => [`to ${arrow.target}: `, known(fact)]),
  );
  return [
    ...passage(block.label, block.code.map(([text, range]) => (range === null ? [text] : [text, known("  ; " + range)]))),
    ...passage("Ranges and relations", block.known.map((fact) => [known(fact)])),
    ...passage("On its edges", edges),
    ...passage("Source", block.source.map(quotation)),
  ];
}

/**
 * The lines of a proof. A fact opens to its own proof only on demand: an induction cites itself.
 * @param {Ground[]} grounds
 * @param {Fact[]} facts
 * @returns {HTMLElement}
 */
function groundList(grounds, facts) {
  const lines = (grounds.length > 0 ? grounds : ["it needs no premise but the phis and constants on the way"]).map((ground) => {
    if (typeof ground === "string") return ground;
    const fact = typeof ground === "number" ? facts[ground] : ground;
    return lazily("fact", fact.text, () => [groundList(fact.grounds, facts)]);
  });
  return html("ul", {}, lines.map((line) => html("li", {}, [line])));
}

/** @param {[string[], string[]]} paths */
function runTable([before, after]) {
  const steps = Array.from({ length: Math.max(before.length, after.length) }, (_, step) => [before[step], after[step]]);
  const parting = steps.findIndex(([old, changed]) => old !== changed);
  const rows = steps.map((labels, step) =>
    html("tr", step === parting ? { class: "differs" } : {}, labels.map((label) => html("td", {}, [label ?? ""]))),
  );
  const head = html("tr", {}, [html("th", {}, ["before"]), html("th", {}, ["after"])]);
  return [html("h2", {}, ["The blocks that it passes"]), html("table", { class: "run" }, [head, ...rows])];
}

/**
 * The instructions of both versions, with their values along the run that differs.
 * @param {Comparison} comparison
 */
function comparisonTable({ rows, first }) {
  /** @type {(cell: Cell | null, change: string) => HTMLElement[]} */
  const side = (cell, change) => {
    const kind = cell === null ? "" : `${change} ${cell.skipped ? "skipped" : ""}`;
    return [html("td", { class: `code ${kind}` }, [cell?.text ?? ""]), html("td", { class: `known ${kind}` }, [cell?.values ?? ""])];
  };
  const lines = rows.flatMap(({ cells, changed }, number) => {
    const sides = [...side(cells[0], changed ? "removed" : ""), ...side(cells[1], changed ? "added" : "")];
    if (first?.[0] !== number) return [html("tr", {}, sides)];
    const note = html("td", { colspan: 4 }, [`The first difference. ${first[1]}`]);
    return [html("tr", { class: "first" }, sides), html("tr", { class: "why" }, [note])];
  });
  const hasRun = rows.some(({ cells }) => cells.some((cell) => cell?.values));
  const titles = ["before", hasRun ? "values" : "", "after", hasRun ? "values" : ""];
  const head = html("tr", {}, titles.map((title) => html("th", {}, [title])));
  return html("div", { class: "comparison" }, [html("table", {}, [head, ...lines])]);
}

class EntryPage {
  /** @param {Details} details */
  constructor(details) {
    this.details = details;
    this.graphs = html("div", { class: "graphs" });
    this.inspector = html("aside");
    const titles = [...details.views.map((view) => view.title), ...(details.comparison ? ["Instructions"] : [])];
    this.views = html("select", { "aria-label": "View" }, titles.map((title) => html("option", {}, [title])));
    this.views.hidden = titles.length < 2;
    this.views.addEventListener("change", () => this.choose(this.views.selectedIndex));
  }

  /** @type {(main: Element, entry: Entry) => void} */
  open(main, entry) {
    const { notes, items, run, views } = this.details;
    const story = notes.map(([title, text]) => passage(title, [[text]]));
    if (run) story.splice(1, 0, runTable(run));
    const sections = [...grouped(items, (item) => item.section)].map(([title, items]) => this.section(title, items));
    const badge = html("span", { class: `badge ${entry.tone}` }, [entry.group]);
    main.replaceChildren(
      html("header", {}, [html("h1", {}, [entry.name]), badge, html("p", {}, [entry.summary]), this.views]),
      this.graphs,
      html("div", { class: "panes" }, [html("section", {}, [...story.flat(), ...sections]), this.inspector]),
    );
    if (views.length > 0) this.choose(this.details.comparison ? views.length : 0);
  }

  /**
   * Shows a view, or the comparison, which follows them.
   * @param {number} number
   */
  choose(number) {
    const { views, comparison } = this.details;
    if (number < views.length || !comparison) return this.show(number);
    this.views.selectedIndex = number;
    this.inspector.replaceChildren();
    this.graphs.replaceChildren(comparisonTable(comparison));
    this.graphs.querySelector(".why")?.scrollIntoView({ block: "nearest" });
  }

  /** @type {(title: string, items: Item[]) => HTMLElement} */
  section(title, items) {
    const section = lazily("section", `${title} (${items.length})`, () => items.map((item) => this.item(item)));
    section.open = items.length <= 12;
    return section;
  }

  /** @param {Item} item */
  item(item) {
    const element = lazily("item", item.title, () => [
      ...(item.source ? [html("pre", {}, quotation(item.source))] : []),
      groundList(item.grounds, this.details.views[item.view].facts),
    ]);
    element.setAttribute("name", "item");
    element.addEventListener("toggle", () => element.open && this.show(item.view, item.marks));
    return element;
  }

  /**
   * Shows a view with these marks, or else with all of its own.
   * @param {number} number
   * @param {Mark[]} [marks]
   */
  show(number, marks) {
    const items = number === 0 ? [] : this.details.items.filter((item) => item.view === number);
    const figures = this.details.views[number].graphs.map((graph, side) => {
      const all = marks ? [marks[side]] : [graph.marked, ...items.map((item) => item.marks[side])];
      const mark = { nodes: all.flatMap((mark) => mark.nodes), arrows: all.flatMap((mark) => mark.arrows) };
      return new Figure(graph, mark, marks !== undefined, (block) => this.inspector.replaceChildren(...blockDetails(block)));
    });
    this.views.selectedIndex = number;
    this.inspector.replaceChildren(html("h2", {}, ["Blocks"]), html("p", {}, [LEGEND]));
    this.graphs.replaceChildren(...figures.map((figure) => figure.element));
    for (const figure of figures) figure.start();
  }
}
