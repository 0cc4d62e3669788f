// The list of entries and the overview. The address's fragment is the number of the entry that is open.
"use strict";

/** @param {string} selector */
const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/**
 * The data in the element of this id.
 * @param {string} id
 */
function unpack(id) {
  const bytes = Uint8Array.from(atob(find("#" + id).textContent ?? ""), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** @param {Table} table */
function tableSection({ title, head, rows }) {
  const kinds = head.map((_, column) => (rows.every((row) => /^[\d.]+%?$/.test(row[column])) ? "number" : ""));
  /** @type {(tag: "th" | "td", cells: string[]) => HTMLElement} */
  const row = (tag, cells) => html("tr", {}, cells.map((cell, column) => html(tag, { class: kinds[column] }, [cell])));
  const table = html("table", {}, [row("th", head), ...rows.map((cells) => row("td", cells))]);
  return rows.length > 0 ? [html("h2", {}, [title]), table] : [];
}

/** @param {Row} row */
function rowSection({ title, chips }) {
  const chip = (/** @type {Chip} */ { label, title, tone, entry }) =>
    entry === null
      ? html("span", { class: tone, title }, [label])
      : html("a", { class: tone, title, href: `#${entry}` }, [label]);
  return html("div", { class: "steps" }, [html("code", {}, [title]), html("div", {}, chips.map(chip))]);
}

/** @param {Page} page */
function overview(page) {
  const cards = [...grouped(page.entries.entries(), ([, entry]) => entry.group).values()].map((members) => {
    const [number, { group, tone }] = members[0];
    return html("a", { href: `#${number}`, class: tone }, [html("b", {}, [String(members.length)]), group]);
  });
  return html("div", { class: "overview" }, [
    html("h1", {}, [page.title]),
    ...page.summary.map((line) => html("p", {}, [line])),
    html("div", { class: "cards" }, cards),
    ...page.rows.map(rowSection),
    ...page.tables.flatMap(tableSection),
  ]);
}

/**
 * Fills the list, and gives the link of each entry.
 * @param {Entry[]} entries
 */
function list(entries) {
  const links = entries.map(({ name, summary }, number) =>
    html("a", { href: `#${number}`, title: name }, [html("code", {}, [name]), html("small", {}, [summary])]),
  );
  const groups = [...grouped(entries.keys(), (number) => entries[number].group)].map(([group, numbers]) => {
    const element = html("details", { class: entries[numbers[0]].tone }, [html("summary")]);
    element.open = numbers[0] === 0 || numbers.length <= 20;
    return { group, numbers, element: filled(element, {}, numbers.map((number) => links[number])) };
  });
  const filter = /** @type {HTMLInputElement} */ (find("#filter"));
  const update = () => {
    const wanted = filter.value.toLowerCase();
    links.forEach((link, number) => (link.hidden = !entries[number].name.toLowerCase().includes(wanted)));
    for (const { group, numbers, element } of groups) {
      const count = numbers.filter((number) => !links[number].hidden).length;
      element.children[0].textContent = `${group} (${count})`;
      element.hidden = count === 0;
      element.open ||= wanted !== "";
    }
  };
  filter.addEventListener("input", update);
  update();
  find("#list").append(...groups.map(({ element }) => element));
  return links;
}

/** The details come last in the file, so that the overview shows while they are still being read. */
const isRead = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));

/** @type {(page: Page, links: HTMLElement[]) => Promise<void>} */
async function navigate(page, links) {
  const [main, fragment] = [find("main"), location.hash];
  const number = /^#\d+$/.test(fragment) ? Number(fragment.slice(1)) : -1;
  main.ariaBusy = "true";
  const details = number in links ? await isRead.then(() => unpack(`details-${number}`)) : null;
  if (location.hash !== fragment) return;
  document.querySelector("[aria-current]")?.removeAttribute("aria-current");
  if (details) {
    links[number].ariaCurrent = "page";
    links[number].parentElement?.setAttribute("open", "");
    links[number].scrollIntoView({ block: "nearest" });
    new EntryPage(details).open(main, page.entries[number]);
  } else {
    main.replaceChildren(overview(page));
  }
  main.ariaBusy = "false";
  performance.mark("shown");
}

/** @param {unknown} error */
function apologize(error) {
  find("main").replaceChildren(html("p", { class: "overview" }, [`This part of the report cannot be shown: ${error}`]));
}

unpack("page")
  .then((/** @type {Page} */ page) => {
    const links = list(page.entries);
    document.title = page.title;
    addEventListener("hashchange", () => navigate(page, links).catch(apologize));
    return navigate(page, links);
  })
  .catch(apologize);
