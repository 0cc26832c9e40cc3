// Any value as a tree that follows its changes. Only what is unfolded is in the page.
import { arrange, button, fill, h } from "./dom";
import { count, hex } from "./format";

const pageItems = 100;
const previewLength = 90;

const isBranch = (value: unknown): value is object =>
  typeof value === "object" && value !== null && !(value instanceof Uint8Array);

const sizeOf = (value: object): number =>
  value instanceof Map
    ? value.size
    : Array.isArray(value)
      ? value.length
      : Object.keys(value).length;

function* entriesOf(value: object): Generator<[string, unknown]> {
  if (value instanceof Map) for (const [key, item] of value) yield [String(key), item];
  else yield* Object.entries(value);
}

/** In one line, which is cut short. */
export function preview(value: unknown, room = previewLength): string {
  if (typeof value === "number")
    return String(Number.isInteger(value) ? value : Number(value.toPrecision(6)));
  if (typeof value === "string") return `"${value.slice(0, 2000)}"`;
  if (value instanceof Uint8Array)
    return `${hex(value.subarray(0, 24))}${value.length > 24 ? " …" : ""} (${value.length} bytes)`;
  if (!isBranch(value)) return String(value);
  const isList = Array.isArray(value);
  let text = "";
  for (const [key, item] of entriesOf(isList ? value.slice(0, previewLength) : value)) {
    text += text && ", ";
    if (text.length >= room) {
      text += "…";
      break;
    }
    text += (isList ? "" : `${key}: `) + preview(item, room - text.length);
  }
  return isList ? `[${text}]` : `{${text}}`;
}

/** An entity is known by its id, so that it keeps its place and stays unfolded as others go. */
export class Entities {
  readonly all: readonly { id?: unknown }[];

  constructor(all: readonly { id?: unknown }[]) {
    this.all = all;
  }
}

class Twig {
  readonly element = h("li");
  readonly #line = h("div", "line");
  readonly #text = h("bdi");
  readonly #list = h("ul");
  readonly #more = h(
    "li",
    {},
    button("Show more", () => this.#showMore(), "quiet"),
  );
  #children = new Map<string, Twig>();
  #value: unknown;
  #shown = pageItems;
  /** One that is on show however far down the list it is. */
  #pinned?: string;
  #isOpen: boolean;
  readonly #openDepth: number;

  constructor(key: string, openDepth: number) {
    this.#isOpen = openDepth > 0;
    this.#openDepth = openDepth;
    this.#line.append(h("bdi", "key", key), this.#text);
    this.#line.onclick = () => this.#toggle();
    this.#line.onkeydown = ({ key }) => void (key === "Enter" && this.#toggle());
    this.element.append(this.#line, this.#list);
  }

  #toggle(): void {
    this.#isOpen = !this.#isOpen;
    this.show(this.#value);
  }

  #showMore(): void {
    this.#shown += pageItems;
    this.show(this.#value);
  }

  #entries(value: object): [string, unknown][] {
    if (value instanceof Entities) {
      const pinned = this.#pinned
        ? value.all.slice(this.#shown).filter(({ id }) => `#${id}` === this.#pinned)
        : [];
      return [...value.all.slice(0, this.#shown), ...pinned].map(({ id, ...fields }) => [
        `#${id}`,
        fields,
      ]);
    }
    return [...entriesOf(Array.isArray(value) ? value.slice(0, this.#shown) : value)].slice(
      0,
      this.#shown,
    );
  }

  show(value: unknown): void {
    this.#value = value;
    const items = value instanceof Entities ? value.all : value;
    const size = isBranch(items) ? sizeOf(items) : 0;
    const isOpen = this.#isOpen && size > 0;
    const isCounted = value instanceof Entities || (isOpen && Array.isArray(value));
    fill(this.#text, isCounted ? count(size) : isOpen ? "" : preview(value));
    this.#text.className = isCounted
      ? "tally"
      : isBranch(value) || value === null
        ? "dim"
        : typeof value;
    this.#line.ariaExpanded = size > 0 ? `${isOpen}` : null;
    this.#line.role = size > 0 ? "button" : null;
    this.#line.tabIndex = size > 0 ? 0 : -1;

    const children = new Map<string, Twig>();
    const openDepth = value instanceof Entities || Array.isArray(value) ? 0 : this.#openDepth - 1;
    for (const [key, item] of isOpen ? this.#entries(value as object) : []) {
      const isLong = Array.isArray(item) || (item instanceof Entities && item.all.length > 20);
      const child = this.#children.get(key) ?? new Twig(key, isLong ? 0 : openDepth);
      child.show(item);
      children.set(key, child);
    }
    this.#children = children;
    const elements = [...children.values()].map(({ element }) => element);
    arrange(this.#list, isOpen && size > this.#shown ? [...elements, this.#more] : elements);
  }

  reveal(path: string[]): HTMLElement | undefined {
    this.#isOpen = true;
    this.#pinned = path[0];
    this.show(this.#value);
    return path.length > 0 ? this.#children.get(path[0])?.reveal(path.slice(1)) : this.element;
  }
}

export class Tree {
  readonly #root = new Twig("", 3);
  readonly element = h("ul", "tree", this.#root.element);

  show(value: object): void {
    this.#root.show(value);
  }

  reveal(...path: string[]): void {
    const found = this.#root.reveal(path);
    if (!found) return;
    this.element.querySelector(".picked")?.classList.remove("picked");
    found.classList.add("picked");
    this.element.scrollTop +=
      found.getBoundingClientRect().top - this.element.getBoundingClientRect().top - 8;
  }
}
