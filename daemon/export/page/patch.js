// Brings the page up to a newer one in place, so that focus, selections and what is open all stay.

/** What tells a node from its siblings. One with neither a key nor an id goes by its order among its like. @param {Node} node */
function keyOf(node) {
  if (!(node instanceof HTMLElement)) return node.nodeName;
  return `${node.nodeName} ${node.dataset.key ?? node.dataset.chart ?? node.id}`;
}

/** @param {Element} old @param {Element} fresh */
function patchAttributes(old, fresh) {
  // The reader sets the one, and the script the other.
  const isKept = (/** @type {string} */ name) => name === "open" || name === "hidden";
  for (const name of old.getAttributeNames()) {
    if (!isKept(name) && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (!isKept(name) && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
}

/** It takes nodes from `fresh`, and leaves the content of figures alone. @param {Node} old @param {Node} fresh */
export function patch(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  patchAttributes(old, fresh);
  if (old.nodeName === "FIGURE") return;
  /** @type {Map<string, ChildNode[]>} */
  const unused = new Map();
  for (const child of old.childNodes) {
    if (!unused.get(keyOf(child))?.push(child)) unused.set(keyOf(child), [child]);
  }
  const pairs = [...fresh.childNodes].map((child) => ({ child, kept: unused.get(keyOf(child))?.shift() }));
  for (const child of [...unused.values()].flat()) child.remove();
  let next = old.firstChild;
  for (const { child, kept } of pairs) {
    // Moving an element takes the focus from it, so text gives way instead.
    while (kept instanceof Element && next instanceof Text) {
      const text = next;
      next = text.nextSibling;
      text.remove();
    }
    if (kept === next) next = kept.nextSibling;
    else old.insertBefore(kept ?? child, next);
    if (kept) patch(kept, child);
  }
}

/** What the reader is looking at, the likeliest first. Nothing at the top of the page, where news is to be seen. */
function landmarks() {
  const isInSight = (/** @type {Element} */ element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return bottom > 0 && top < window.innerHeight && bottom > top;
  };
  const pointed = [...document.querySelectorAll("figure:hover .plot, main :focus")];
  const others =
    window.scrollY > 0 ? document.querySelectorAll("main :is(.plot, summary, .row, h2, h3, p, li)") : [];
  const shown = [...others].filter(isInSight);
  return [...pointed.filter(isInSight), ...shown.filter(({ className }) => className === "plot"), ...shown];
}

/** Scrolls by as much as `change` moves what is in sight. @param {() => void} change */
export function keepingPlace(change) {
  const before = landmarks().map((element) => ({ element, top: element.getBoundingClientRect().top }));
  change();
  const kept = before.find(({ element }) => element.isConnected);
  if (kept) window.scrollBy(0, kept.element.getBoundingClientRect().top - kept.top);
}
