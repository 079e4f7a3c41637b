// Building the page. Strings only ever become text nodes and attributes, never markup.

// Control codes, and marks that reorder or hide text. They are shown as escapes, so no call can be disguised.
const UNPRINTABLE = /(?![\n\t])[\p{Cc}\p{Bidi_Control}\u200b\u2028\u2029\u2060\ufeff]/gu;
const HANDLERS = ["onclick", "oninput", "onchange", "onsubmit", "onclose"];

/** `h("button.primary", {onclick}, "Approve")`. The attributes are optional; empty children are dropped. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name === "style") element.style.cssText = value;
    else if (HANDLERS.includes(name))
      element[name] = (event) => void value(event); // A handler that returned false would cancel the event.
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...shown(rest).map((child) => (child instanceof Node ? child : printable(String(child)))));
  return element;
}

/** Make `parent` hold `children`, reusing existing nodes so that focus and scrolling are kept. */
export function patch(parent, children) {
  const unused = Map.groupBy(parent.childNodes, identity);
  const pairs = shown(children).map((fresh) => [unused.get(identity(fresh))?.shift() ?? fresh, fresh]);
  for (const old of [...unused.values()].flat()) old.remove();
  pairs.forEach(([node, fresh], index) => {
    if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index] ?? null);
    if (node !== fresh) update(node, fresh);
  });
}

// With a `data-key`, the button of one approval is never reused for another.
const identity = (node) => `${node.nodeName} ${node.classList?.[0]} ${node.dataset?.key}`;

function update(old, fresh) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (name === "style") old.style.cssText = fresh.style.cssText;
    else if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
    if (name === "value" && old.value !== value) old.value = value;
    if (name === "selected") old.selected = value !== null;
  }
  for (const name of HANDLERS) old[name] = fresh[name];
  patch(old, [...fresh.childNodes]);
}

const shown = (children) => children.flat(Infinity).filter((child) => child || child === 0);

const printable = (text) =>
  text.replace(UNPRINTABLE, (found) => `\\u${found.codePointAt(0).toString(16).padStart(4, "0")}`);
