// Builds elements. Names and categories come from users' tables, so they enter only as text nodes.

export const $ = (selector) => document.querySelector(selector);

// Children may be nested in lists; those that are false, null or empty are left out.
const present = (children) => children.flat(Infinity).filter(Boolean);

export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of present(children)) node.append(child);
  return node;
}

export const element = (tag, properties, ...children) =>
  fill(Object.assign(document.createElement(tag), properties), children);

export function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return fill(node, children);
}

export const paragraph = (text, className = "") => element("p", { className }, text);
export const heading = (text) => element("h3", {}, text);
export const small = (text) => element("small", {}, text);
export const bold = (text) => element("b", {}, text);
export const loading = (text) => paragraph(text, "loading");
export const pane = (child) => element("div", { className: "pane", tabIndex: 0 }, child);

// A browser would break a line after a hyphen or a sign, so such a name or term is kept whole.
export function code(text, className = "") {
  const parts = text.split(/((?<!\S)(?:[-+] |\S*[-+/])\S+)/);
  return element(
    "code",
    { className },
    parts.map((part, index) => (index % 2 ? element("span", {}, part) : part)),
  );
}

export const tableRow = (cells, tag = "td") =>
  element(
    "tr",
    {},
    cells.map((cell) => element(tag, {}, cell)),
  );

export const table = (headings, rows) =>
  element("table", {}, element("thead", {}, tableRow(headings, "th")), element("tbody", {}, rows));

// A row of a table of class "bars". `share`, from -1 to 1, is the bar's length. Where `centred`, bars
// run left and right from the middle.
export function barRow(label, figure, share, centred = true) {
  const bar = element("div", { className: share < 0 ? "bar down" : "bar" });
  const width = (centred ? 50 : 100) * Math.abs(share || 0);
  bar.style.width = `${width}%`;
  if (centred) bar.style.marginLeft = `${share < 0 ? 50 - width : 50}%`;
  return tableRow([label, figure, bar]);
}

export function download(blob, name) {
  const link = element("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  URL.revokeObjectURL(link.href);
}
