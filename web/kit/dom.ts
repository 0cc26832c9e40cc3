const css = `
.rt-notice, .rt-network { position: fixed; z-index: 1000; color: #dbe7ff; text-align: left;
  font: 13px/1.5 system-ui, sans-serif; color-scheme: dark }
.rt-notice, .rt-panel, .rt-notice button, .rt-network button { box-sizing: border-box;
  background: #0d1424ee; border: 1px solid #2b3b5e; border-radius: 8px }
.rt-notice button, .rt-network button { color: inherit; font: inherit; margin: 0; padding: 4px 12px;
  cursor: pointer; font-variant-numeric: tabular-nums }
.rt-notice button:hover, .rt-network button:hover { border-color: #3de0ff }
.rt-notice { top: 40%; left: 50%; transform: translate(-50%, -50%); width: max-content;
  max-width: min(90vw, 30rem); padding: 16px 24px; font-size: 16px; text-align: center;
  overflow-wrap: anywhere }
.rt-notice input { padding: 4px 8px; font: inherit }
.rt-notice p { margin: 4px 0 12px; color: #8fa1c4; font-size: 14px }
.rt-network { right: 12px; bottom: 12px; display: grid; justify-items: end; gap: 6px;
  pointer-events: none }
.rt-network > * { pointer-events: auto }
.rt-network.rt-worse > button { border-color: #ffb84d; color: #ffb84d }
.rt-panel { width: 250px; padding: 10px 14px; font-variant-numeric: tabular-nums }
.rt-panel[hidden] { display: none }
.rt-panel div, .rt-panel label { display: flex; flex-wrap: wrap; justify-content: space-between }
.rt-panel span { color: #8fa1c4 }
.rt-panel hr { margin: 8px 0; border: 0; border-top: 1px solid #2b3b5e }
.rt-panel input { width: 100%; margin: 0 0 4px; padding: 0; accent-color: #3de0ff }
`;

const styles = new Set<string>();

/** Adds a style sheet once, ahead of the page's own, which may then overrule it. */
export function style(sheet: string): void {
  if (styles.has(sheet)) return;
  styles.add(sheet);
  document.head.prepend(element("style", {}, sheet));
}

/** Strings become text, never markup. A string in place of the properties is the `className`. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> | string = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  style(css);
  const made = document.createElement(tag);
  Object.assign(made, typeof properties === "string" ? { className: properties } : properties);
  made.append(...children);
  return made;
}

/** The page's element with this id. Throws if there is none of that kind. */
export function byId(id: string): HTMLElement;
export function byId<Kind extends Element>(id: string, kind: new () => Kind): Kind;
export function byId(id: string, kind: new () => Element = HTMLElement): Element {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`The page has no ${kind.name} with the id ${id}.`);
  return found;
}

const shown = new WeakMap<Element, string>();

/** Builds the children anew only if `data` differs, as JSON, from that of the last call. */
export function showIfChanged<Data>(
  parent: Element,
  data: Data,
  build: (data: Data) => (Node | string)[],
): void {
  const key = JSON.stringify([data]);
  if (shown.get(parent) !== key) parent.replaceChildren(...build(data));
  shown.set(parent, key);
}

/** Costs the browser nothing while the text stays the same, so each frame may call it. */
export function showText(id: string, text: string): void {
  const parent = byId(id);
  if (parent.textContent !== text) parent.textContent = text;
}

/** Adds a line to a list of the newest `most`. A line also goes when its CSS animation ends. */
export function addLine(list: Element, line: HTMLElement, most: number): void {
  line.onanimationend = () => line.remove();
  list.append(line);
  if (list.children.length > most) list.firstElementChild?.remove();
}

/** Whether the player's system asks for less motion. */
export const wantsCalm = (): boolean => matchMedia("(prefers-reduced-motion: reduce)").matches;
