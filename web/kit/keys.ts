// The keyboard, by `KeyboardEvent.code`, so that WASD lies in the same place on every layout.
const held = new Set<string>();

/** Not typing, not in a dialog, and not one of the browser's shortcuts. */
function isForGame({ target, ctrlKey, metaKey, altKey, code }: KeyboardEvent): boolean {
  const fields = "textarea, select, input:not([type=range], [type=checkbox], [type=button])";
  if (target instanceof HTMLElement && (target.isContentEditable || target.matches(fields)))
    return false;
  if (target instanceof HTMLElement && target.closest("dialog[open]")) return false;
  return !(ctrlKey || metaKey || altKey) || /^(Control|Alt)/.test(code);
}

addEventListener("keydown", (event) => {
  if (!isForGame(event)) return;
  held.add(event.code);
  if (event.target === document.body && /^(Arrow|Space)/.test(event.code)) event.preventDefault();
});
addEventListener("keyup", (event) => held.delete(event.code));
// A key that is let go elsewhere is never reported.
addEventListener("blur", () => held.clear());

export const keys = {
  /** Whether any of these is held. */
  down: (...codes: string[]): boolean => codes.some((code) => held.has(code)),
  /** -1 for left, 1 for right */
  get x(): number {
    return Number(keys.down("KeyD", "ArrowRight")) - Number(keys.down("KeyA", "ArrowLeft"));
  },
  /** -1 for up, 1 for down */
  get y(): number {
    return Number(keys.down("KeyS", "ArrowDown")) - Number(keys.down("KeyW", "ArrowUp"));
  },
};

/** Calls back once for each press. Gives a function that unsubscribes. */
export function onKey(
  codes: string | readonly string[],
  callback: (event: KeyboardEvent) => void,
): () => void {
  const listener = (event: KeyboardEvent): void => {
    if (!event.repeat && [codes].flat().includes(event.code) && isForGame(event)) callback(event);
  };
  addEventListener("keydown", listener);
  return () => removeEventListener("keydown", listener);
}

/** Takes the focus from a button or a field, so that Space and Enter are the game's again. */
export function takeKeys(): void {
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
}
