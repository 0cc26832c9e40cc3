// Keys, mouse and touch, turned into the room's input.
import { byId, grip, isFinger, keys, onKey, type Grip } from "roomtick/kit";
import { killers } from "./content";
import type { Prompts } from "./fog.generated";
import type { Point } from "./land";
import type { FogRoom } from "./scene";

type Button = keyof Prompts | "attack" | "crouch";

const codes: Record<Button, string[]> = {
  use: ["KeyE"],
  act: ["Space"],
  primary: ["KeyF"],
  secondary: ["KeyQ"],
  attack: ["KeyJ"],
  crouch: ["KeyC"],
};
const moveCodes = "KeyW KeyA KeyS KeyD ArrowUp ArrowLeft ArrowDown ArrowRight".split(" ");
const instant = ["none", "vault", "drop", "jump"];
const stickPixels = { walk: 10, run: 45 };
/** For the news that a deed has begun, on top of the time that news takes. */
const patienceMs = 600;

export class Controls {
  private readonly grips: [Button, Readonly<Grip>][] = [];
  private readonly stick: Readonly<Grip>;
  /** From the middle of the screen; forgotten when the killer attacks by key. */
  private mouse?: Point;
  /** A deed is begun standing still, so keys that were already held stop counting. */
  private stoppedAtMs?: number;

  constructor(
    private readonly room: FogRoom,
    canvas: HTMLCanvasElement,
  ) {
    for (const button of Object.keys(codes) as Button[]) {
      onKey(codes[button], () => this.press(button));
      this.grips.push([button, grip(byId(button))]);
      byId(button).addEventListener("pointerdown", () => this.press(button));
    }
    onKey(moveCodes, () => (this.stoppedAtMs = undefined));
    onKey(codes.attack, () => (this.mouse = undefined));
    this.stick = grip(canvas, isFinger);
    this.grips.push(["attack", grip(canvas, (event) => !isFinger(event))]);
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.addEventListener("pointerdown", (event) => {
      if (isFinger(event)) this.stoppedAtMs = undefined;
      else this.press("attack");
    });
    canvas.onpointermove = (event) => {
      if (isFinger(event)) return;
      this.mouse = { x: event.x - innerWidth / 2, y: event.y - innerHeight / 2 };
    };
  }

  private press(button: Button): void {
    const prompts: Partial<Record<Button, string>> = this.room.mine("Figure")?.prompts ?? {};
    if (!instant.includes(prompts[button] ?? "none")) this.stoppedAtMs = performance.now();
    this.update();
  }

  update(): void {
    const own = this.room.mine("Figure");
    if (!own || this.room.status === "closed") return;
    const isDown = (button: Button): boolean =>
      keys.down(...codes[button]) || this.grips.some(([of, { isHeld }]) => of === button && isHeld);
    const { stick, mouse, stoppedAtMs } = this;
    const way = stick.isHeld ? stick : keys;
    const push = Math.hypot(way.x, way.y);
    const { rttMs, delayMs } = this.room.stats;
    const hasWaited = performance.now() - (stoppedAtMs ?? 0) > rttMs + delayMs + patienceMs;
    if (own.deed === "none" && hasWaited) this.stoppedAtMs = undefined;

    const moves = push > (stick.isHeld ? stickPixels.walk : 0) && this.stoppedAtMs === undefined;
    const heading = moves ? Math.atan2(way.y, way.x) : this.room.input.heading;
    const aims = own.team === killers || (own.item === "torch" && isDown("primary"));
    this.room.input = {
      moves,
      heading,
      aim: aims && mouse ? Math.atan2(mouse.y, mouse.x) : heading,
      run: stick.isHeld ? push > stickPixels.run : keys.down("ShiftLeft", "ShiftRight"),
      ...Object.fromEntries(Object.keys(codes).map((button) => [button, isDown(button as Button)])),
    };
  }
}
