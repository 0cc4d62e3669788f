// Making elements. Text only ever enters the page as text nodes, so no name can become markup.
"use strict";

/**
 * @template {Element} Made
 * @param {Made} element
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const child of children) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function html(tag, attributes = {}, children = []) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function svg(tag, attributes = {}, children = []) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * A disclosure whose contents are made when it is first opened.
 * @param {string} className
 * @param {string} title
 * @param {() => Node[]} contents
 */
function lazily(className, title, contents) {
  const element = html("details", { class: className }, [html("summary", {}, [title])]);
  element.addEventListener("toggle", () => filled(element, {}, contents()), { once: true });
  return element;
}

/**
 * Things by their key, in the order in which the keys first appear.
 * @template Thing
 * @param {Iterable<Thing>} things
 * @param {(thing: Thing) => string} key
 */
function grouped(things, key) {
  /** @type {Map<string, Thing[]>} */
  const groups = new Map();
  for (const thing of things) {
    if (!groups.has(key(thing))) groups.set(key(thing), []);
    groups.get(key(thing))?.push(thing);
  }
  return groups;
}
