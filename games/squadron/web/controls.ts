// Keys and fingers as the game's input.
import { grip, isFinger, keys, onKey } from "roomtick/kit";
import type { Input } from "./squadron.generated";

/** A press counts for this long at least, or a quick tap could fall between two ticks. */
const shortestPressMs = 40;
const deadZonePixels = 14;

let pressedUntilMs = 0;

const press = (): void => void (pressedUntilMs = performance.now() + shortestPressMs);
const lean = (pixels: number): number => Math.sign(Math.trunc(pixels / deadZonePixels));

const isOnField = ({ target }: PointerEvent): boolean =>
  !(target instanceof Element && target.closest("main, button, .rt-network"));
const steers = (event: PointerEvent): boolean => isFinger(event) && event.clientX < innerWidth / 2;
const fires = (event: PointerEvent): boolean => isOnField(event) && !steers(event);

const page = document.documentElement;
const stick = grip(page, (event) => isOnField(event) && steers(event));
const trigger = grip(page, fires);

onKey("Space", press);
page.addEventListener("pointerdown", (event) => fires(event) && press());

export const readControls = (): Partial<Input> => ({
  dx: stick.isHeld ? lean(stick.x) : keys.x,
  dy: stick.isHeld ? lean(stick.y) : keys.y,
  fire: keys.down("Space") || trigger.isHeld || performance.now() < pressedUntilMs,
});
