// Making elements. A string only ever becomes text, so nothing that a player types is markup.
export type Child = Node | string | number | false | null | undefined;

/** Control characters become visible, and nothing can turn the text around it backwards. */
export const plain = (text: string): string =>
  text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    const code = character.charCodeAt(0);
    return String.fromCharCode(code < 0x20 ? 0x2400 + code : 0xfffd);
  });

const nodesOf = (children: Child[]): (Node | string)[] =>
  children
    .filter((child) => child !== false && child !== null && child !== undefined)
    .map((child) => (child instanceof Node ? child : plain(String(child))));

type Tags = HTMLElementTagNameMap;
type Properties<Tag extends keyof Tags> = Partial<Omit<Tags[Tag], "innerHTML" | "outerHTML">>;

/** `more` is the element's classes, or its properties. */
export function h<Tag extends keyof Tags>(
  tag: Tag,
  more: string | Properties<Tag> = {},
  ...children: Child[]
): Tags[Tag] {
  const element = document.createElement(tag);
  Object.assign(element, typeof more === "string" ? { className: more } : more);
  element.append(...nodesOf(children));
  return element;
}

/** Keeps the children that are the same as before, so that focus, hover and selection last. */
export function fill(parent: Element, ...children: Child[]): void {
  const wanted = nodesOf(children).map((node) => (node instanceof Node ? node : new Text(node)));
  const old = [...parent.childNodes];
  if (old.length !== wanted.length) return parent.replaceChildren(...wanted);
  wanted.forEach((node, index) => node.isEqualNode(old[index]) || old[index].replaceWith(node));
}

/** Makes these the children, in this order, and moves none that is in its place. */
export function arrange(parent: Element, children: Element[]): void {
  const kept = new Set(children);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children)
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
}

export const button = (
  label: string,
  onclick: (event: MouseEvent) => unknown,
  className = "",
): HTMLButtonElement => h("button", { type: "button", className, onclick }, label);

export const link = (href: string, ...children: Child[]): HTMLAnchorElement =>
  h("a", { href }, ...children);

/** A new tab does not get this one's token. */
export const outsideLink = (href: string, label: string): HTMLAnchorElement =>
  h("a", { href, target: "_blank", rel: "noopener" }, label);

export const chip = (label: string, tone = ""): HTMLElement => h("span", `chip ${tone}`, label);
export const row = (...children: Child[]): HTMLElement => h("div", "row", ...children);
export const mono = (text: string | number): HTMLElement => h("span", "mono", text);

export const labelled = (label: string, control: Node): HTMLElement =>
  h("label", "field", h("span", {}, label), control);

export const card = (title: string, tools: Child, ...body: Child[]): HTMLElement =>
  h(
    "section",
    { className: "card", ariaLabel: title },
    h("header", {}, h("h2", {}, title), tools),
    ...body,
  );

export const heading = (title: Child, ...tools: Child[]): HTMLElement =>
  h("header", "heading", h("h1", {}, title), row(...tools));

export const tile = (label: string, value: Child, note?: Child): HTMLElement =>
  h("div", "tile", h("span", {}, label), h("b", {}, value), note ? h("small", {}, note) : null);

/** `share` is from 0 to 1. */
export function bar(share: number, tone = ""): HTMLElement {
  const part = h("i", tone);
  part.style.width = `${Math.round(Math.min(share, 1) * 100)}%`;
  return h("span", "bar", part);
}

export function select(choices: (string | [string, string])[], value?: string): HTMLSelectElement {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  return h(
    "select",
    {},
    ...pairs.map(([key, label]) => h("option", { value: key, selected: key === value }, label)),
  );
}

/** `submit` runs only when the browser finds every field valid. */
export function form(submit: () => unknown, ...children: Child[]): HTMLFormElement {
  const onsubmit = (event: Event): void => {
    event.preventDefault();
    submit();
  };
  return h("form", { onsubmit }, ...children);
}

/** Calls back now and whenever its size changes. */
export function watchSize(element: Element, signal: AbortSignal, resized: () => void): void {
  const observer = new ResizeObserver(resized);
  observer.observe(element);
  signal.addEventListener("abort", () => observer.disconnect());
}

/** One of the page's colours, for a canvas. */
export const colour = (name: string): string =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
