/** Keys, mouse and touch, as the game's input. */
import { byId, grip, isFinger, keys, type Grip } from "roomtick/kit";
import type { Input } from "./orbit.generated";

const DEAD_ZONE = 0.04;
const FINGER_REACH_PIXELS = 70;

function axis(positive: boolean, negative: boolean): number {
  return Number(positive) - Number(negative);
}

/** Gentle near the middle, for aiming. */
function curve(offset: number): number {
  const size = Math.min(Math.max(Math.abs(offset) - DEAD_ZONE, 0), 1);
  return Math.sign(offset) * size ** 1.3;
}

export class Controls {
  /** From the middle of the screen, where 1 is a full turn of the stick. */
  private mouse = { x: 0, y: 0 };
  private clicked = false;
  private readonly finger: Readonly<Grip>;
  private readonly trigger: Readonly<Grip>;
  private readonly fire = grip(byId("fire"));
  private readonly faster = grip(byId("faster"));
  private readonly slower = grip(byId("slower"));

  /** The mouse steers by its distance from the middle, and a finger by how far it has dragged. */
  constructor(surface: HTMLElement) {
    this.finger = grip(surface, isFinger);
    this.trigger = grip(surface, (event) => !isFinger(event));
    surface.onpointerdown = (event) => void (this.clicked ||= !isFinger(event));
    surface.onpointermove = (event) => {
      if (isFinger(event)) return;
      const [x, y] = [event.clientX - innerWidth / 2, event.clientY - innerHeight / 2];
      const reach = 0.35 * Math.min(innerWidth, innerHeight);
      this.mouse = { x: x / reach, y: y / reach };
    };
    surface.onpointerleave = () => (this.mouse = { x: 0, y: 0 });
    surface.oncontextmenu = (event) => event.preventDefault();
  }

  read(): Input {
    const pitch = axis(keys.down("ArrowUp"), keys.down("ArrowDown"));
    const yaw = axis(keys.down("ArrowLeft"), keys.down("ArrowRight"));
    // Arrows take over from a mouse that lies off centre, until it moves again.
    if (pitch || yaw) this.mouse = { x: 0, y: 0 };
    const { isHeld, x, y } = this.finger;
    const stick = isHeld ? { x: x / FINGER_REACH_PIXELS, y: y / FINGER_REACH_PIXELS } : this.mouse;
    const fire = keys.down("Space") || this.trigger.isHeld || this.fire.isHeld || this.clicked;
    this.clicked = false;
    return {
      pitch: pitch || curve(-stick.y),
      yaw: yaw || curve(-stick.x),
      roll: axis(keys.down("KeyA"), keys.down("KeyD")),
      throttle: axis(
        keys.down("KeyW") || this.faster.isHeld,
        keys.down("KeyS") || this.slower.isHeld,
      ),
      fire,
    };
  }
}
