// Builds elements. Strings only ever become text nodes, so a seller's words cannot become markup.

export const byId = (id) => document.getElementById(id);

/** `el("p.note", "text")` or `el("a", { href }, "text")`. Empty children are left out. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter(Boolean));
  return element;
}

/** Fills an element and shows it. */
export function reveal(element, ...children) {
  fill(element, ...children).hidden = false;
}

export const chip = (text, tone = "plain") => el(`span.chip.${tone}`, text);

/** A description list from [name, value] pairs, without those that have no value. */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value);
  return el(
    "dl.facts",
    known.map(([name, value]) => el("div", el("dt", name), el("dd", value))),
  );
}

export function table(headings, rows) {
  const head = el(
    "tr",
    headings.map((heading) => el("th", { scope: "col" }, heading)),
  );
  return el("table", el("thead", head), el("tbody", rows));
}

export const newTab = (href, text) => el("a", { href, target: "_blank" }, text);
