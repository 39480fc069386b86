// Finds elements, and fails at once if a template and its script disagree.

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} kind
 * @param {ParentNode} [parent]
 */
export function one(selector, kind, parent = document) {
  const found = parent.querySelector(selector);
  if (found instanceof kind) return found;
  throw new TypeError(`no ${kind.name} matches ${selector}`);
}

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} kind
 * @param {ParentNode} [parent]
 */
export function all(selector, kind, parent = document) {
  return [...parent.querySelectorAll(selector)].flatMap((each) =>
    each instanceof kind ? [each] : [],
  );
}

/** @type {(selector: string, parent?: ParentNode) => HTMLElement} */
export const element = (selector, parent) => one(selector, HTMLElement, parent);

/** @param {string} id Of a template with one root. */
export function copyOf(id) {
  const { content } = one(`template#${id}`, HTMLTemplateElement);
  return element("*", document.importNode(content, true));
}

/**
 * Leaves equal text alone, so that a screen reader does not say it again.
 * @param {HTMLElement} target
 * @param {string} text
 */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/** @param {Element} inner Every disclosure around it is opened. */
export function unfold(inner) {
  for (const details of all("details", HTMLDetailsElement)) {
    if (details.contains(inner)) details.open = true;
  }
}

/**
 * Handles clicks on whatever matches, now or later, unless it is marked as disabled.
 * @param {string} selector
 * @param {(target: HTMLElement) => unknown} handle
 */
export function onClick(selector, handle) {
  document.addEventListener("click", ({ target }) => {
    const hit = target instanceof Element && target.closest(selector);
    if (hit instanceof HTMLElement && hit.ariaDisabled !== "true") handle(hit);
  });
}
