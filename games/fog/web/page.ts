// The page's elements. Strings become text, never markup.
import { byId } from "roomtick/kit";

export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const shown = new Map<string, string>();

/** Rebuilds an element's children only when `data` has changed. */
export function show<Data>(id: string, data: Data, build: (data: Data) => (Node | string)[]): void {
  const key = JSON.stringify(data);
  if (shown.get(id) !== key) byId(id).replaceChildren(...build(data));
  shown.set(id, key);
}

export function showText(id: string, text: string): void {
  show(id, text, () => (text ? [text] : []));
}

/** A line that fades by itself. */
export function announce(text: string, detail = ""): void {
  byId("banner").replaceChildren(make("div", "", make("b", "", text), detail));
}
