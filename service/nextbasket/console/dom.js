// Builds elements. Strings only ever become text nodes and attribute values, so no name or id can become markup.

export const byId = (id) => document.getElementById(id);

export const chosen = (id) => byId(id).querySelector(":checked").value;

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else if (value || value === 0) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

export const html = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Focuses an element that is no control: Enter then does nothing, and Tab goes on from there. */
export function restFocusOn(element) {
  element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

/**
 * Replaces the content. The keyboard's focus stays with the control that has the same `data-key`. If that is gone, it
 * rests on the container, so that a second Enter never acts on a control that has taken the first one's place.
 */
export function fill(container, ...children) {
  const focused = container.contains(document.activeElement) && document.activeElement;
  container.replaceChildren(...present(children));
  if (!focused || focused === container) return;
  const same = [...container.querySelectorAll("[data-key]")].find((each) => each.dataset.key === focused.dataset.key);
  if (same) same.focus();
  else restFocusOn(container);
}

/** The first click of a double click often moves the page, so the second would press something else. */
export function ignoreSecondClicks() {
  const ignore = (event) => {
    if (event.detail < 2 || !event.target.closest("button, summary, .segments")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  for (const type of ["mousedown", "click"]) document.addEventListener(type, ignore, { capture: true });
}
