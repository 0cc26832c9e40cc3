// Fingers and the mouse as sticks and buttons. Each follows one pointer, so several work at once.

/** In CSS pixels from where the pointer came down; right and down are positive. */
export interface Grip {
  isHeld: boolean;
  x: number;
  y: number;
}

/**
 * Follows the first pointer that comes down on `surface` and that `takes` accepts, until it lifts.
 * The grip is up to date by the time that the event reaches `window`'s later listeners. Give the
 * surface `touch-action: none`, or the browser takes a drag for scrolling.
 */
export function grip(
  surface: HTMLElement,
  takes: (event: PointerEvent) => boolean = () => true,
): Readonly<Grip> {
  const state = { isHeld: false, x: 0, y: 0 };
  let first: PointerEvent | undefined;
  const release = (): void => {
    first = undefined;
    Object.assign(state, { isHeld: false, x: 0, y: 0 });
  };
  const follow = ({ type, pointerId, clientX, clientY }: PointerEvent): void => {
    if (pointerId !== first?.pointerId) return;
    if (type !== "pointermove") return release();
    state.x = clientX - first.clientX;
    state.y = clientY - first.clientY;
  };
  surface.addEventListener("pointerdown", (event) => {
    if (first || !takes(event)) return;
    first = event;
    state.isHeld = true;
  });
  // On the window, since the pointer may leave the surface, or the surface be hidden under it.
  for (const type of ["pointermove", "pointerup", "pointercancel"] as const)
    addEventListener(type, follow, { capture: true });
  addEventListener("blur", release);
  return state;
}

export const isFinger = ({ pointerType }: PointerEvent): boolean => pointerType !== "mouse";
