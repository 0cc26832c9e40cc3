// Keys and fingers as the game's input.
import { keys, onKey } from "roomtick/kit";
import type { Input } from "./squadron.generated";

/** A press counts for this long at least, or a quick tap could fall between two ticks. */
const shortestPressMs = 40;
const deadZonePixels = 14;

let pressedUntilMs = 0;
let stick: { finger: number; x: number; y: number; dx: number; dy: number } | undefined;
let trigger: number | undefined;

const press = (): void => void (pressedUntilMs = performance.now() + shortestPressMs);
const lean = (pixels: number): number => Math.sign(Math.trunc(pixels / deadZonePixels));

onKey("Space", press);
addEventListener("pointerdown", ({ pointerId, pointerType, clientX, clientY, target }) => {
  if (target instanceof Element && target.closest("main, button, .rt-network")) return;
  if (pointerType !== "mouse" && clientX < innerWidth / 2) {
    stick = { finger: pointerId, x: clientX, y: clientY, dx: 0, dy: 0 };
  } else {
    trigger = pointerId;
    press();
  }
});
addEventListener("pointermove", ({ pointerId, clientX, clientY }) => {
  if (stick?.finger !== pointerId) return;
  stick.dx = lean(clientX - stick.x);
  stick.dy = lean(clientY - stick.y);
});
for (const ending of ["pointerup", "pointercancel"] as const)
  addEventListener(ending, ({ pointerId }) => {
    if (stick?.finger === pointerId) stick = undefined;
    if (trigger === pointerId) trigger = undefined;
  });

export const readControls = (): Partial<Input> => ({
  dx: stick?.dx ?? keys.x,
  dy: stick?.dy ?? keys.y,
  fire: keys.down("Space") || trigger !== undefined || performance.now() < pressedUntilMs,
});
