// Builds elements. Strings only ever become text nodes and attribute values, so no name or id can become markup.

export const byId = (id) => document.getElementById(id);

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

/** Replaces the content. If the keyboard's focus was inside, it moves to the control that takes that place. */
export function fill(container, ...children) {
  const controls = () => [...container.querySelectorAll("button, summary")];
  const focused = controls().indexOf(document.activeElement);
  container.replaceChildren(...present(children));
  if (focused >= 0) (controls()[focused] ?? controls().at(-1))?.focus();
}
