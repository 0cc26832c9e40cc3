// The five, from above. Each is drawn around the origin, facing along x.
import { killers, skins } from "./content";
import type { Figure } from "./fog.generated";
import { box, glow, line, oval, turn, type Pen } from "./paint";

export type Look = Pick<Figure, "team" | "character" | "skin" | "item"> &
  Partial<Pick<Figure, "gait" | "health" | "hold" | "deed" | "status" | "swing" | "recovery">>;

const flesh = "#dcb394";
const outline = "#0b0c10";
const itemColours = { dressing: "#f2f2ee", toolbox: "#d0452f", torch: "#ffe9a0", key: "#e8c24a" };

function strideOf({ gait }: Look, seconds: number): number {
  const pace = gait === "running" ? 15 : gait === "walking" ? 9 : 0;
  return Math.sin(seconds * pace) * (gait === "running" ? 0.42 : 0.28);
}

function drawLimb(pen: Pen, colour: string, width: number, ...points: number[]): void {
  line(pen, outline, width + 0.08, ...points);
  line(pen, colour, width, ...points);
}

function drawHat(pen: Pen, { character }: Look, colour: string): void {
  if (character === "tinker") line(pen, "#9fd8e8", 0.09, 0.17, -0.13, 0.17, 0.13);
  if (character === "orderly") box(pen, "#f2f2ee", 0.02, 0, 0.18, 0.3);
  if (character === "courier") oval(pen, "#c23b3b", 0.2, 0, 0.16, 0.17);
  if (character === "birder") oval(pen, "#8b8455", 0.03, 0, 0.31);
  if (character === "birder" || character === "courier") oval(pen, colour, 0, 0, 0.17);
}

function drawSurvivor(pen: Pen, look: Look, seconds: number): void {
  const { head, body, item: legs } = skins[1];
  const coat = body[look.skin.body]!;
  const isProne = look.health === "dying";
  const isBusy = (look.deed ?? "none") !== "none";
  const stride = strideOf(look, seconds);
  if (look.gait === "crouching") pen.scale(0.8, 0.8);
  if (look.health && look.health !== "healthy")
    oval(pen, "#8e101866", -0.15, 0, isProne ? 0.9 : 0.62, 0.55);
  for (const side of [-1, 1]) {
    const foot = isProne ? -0.95 + (side * stride) / 3 : side * stride;
    drawLimb(pen, legs[look.skin.item]!, 0.19, isProne ? -0.3 : 0, side * 0.17, foot, side * 0.18);
    const reach = isBusy || isProne ? 0.5 + side * Math.sin(seconds * 9) * 0.07 : -side * stride;
    const hand = [reach + 0.08, side * (isBusy ? 0.2 : 0.44)] as const;
    drawLimb(pen, coat, 0.16, 0, side * 0.36, ...hand);
    oval(pen, flesh, ...hand, 0.09);
    if (side > 0 && look.item !== "none")
      box(pen, itemColours[look.item], hand[0] + 0.12, hand[1], 0.26, 0.16);
  }
  oval(pen, outline, isProne ? -0.2 : 0, 0, isProne ? 0.5 : 0.29, isProne ? 0.36 : 0.46);
  oval(pen, coat, isProne ? -0.2 : 0, 0, isProne ? 0.46 : 0.25, isProne ? 0.32 : 0.42);
  if (look.health === "injured") oval(pen, "#a3121c", -0.06, 0.24, 0.14);
  if (isProne) pen.translate(0.25, 0);
  oval(pen, outline, 0.06, 0, 0.25);
  oval(pen, flesh, 0.1, 0, 0.19);
  oval(pen, head[look.skin.head]!, 0.02, 0, 0.2);
  drawHat(pen, look, head[look.skin.head]!);
}

/** Back for the wind-up, across for the blow, and slowly home again. */
function weaponAngle({ swing = 0, recovery = 0 }: Look): number {
  if (swing > 0) return 0.5 + Math.min(swing, 4) * 0.25;
  return 0.35 - Math.min(recovery / 25, 1) * 1.9;
}

function drawKiller(pen: Pen, look: Look, seconds: number): void {
  const { head, body, item: blades } = skins[0];
  const [mask, cloak] = [head[look.skin.head]!, body[look.skin.body]!];
  const stride = strideOf(look, seconds);
  if (look.hold === "stunned") pen.rotate(Math.sin(seconds * 14) * 0.25);
  if ((look.swing ?? 0) > 0) glow(pen, "#ff5040", 2.6, 0.7, 0.8);
  for (let i = -3; i <= 3; i++) {
    const flutter = Math.sin(seconds * 6 + i * 2) * (0.04 + Math.abs(stride) / 3);
    drawLimb(pen, cloak, 0.2, -0.1, i * 0.14, -0.62 - flutter + Math.abs(i) * 0.05, i * 0.18);
  }
  drawLimb(pen, cloak, 0.24, 0, -0.5, 0.35 + stride, -0.6);
  pen.save();
  pen.translate(0.05, 0.5);
  pen.rotate(weaponAngle(look));
  if (look.character === "ferryman") {
    drawLimb(pen, "#6b5136", 0.08, -0.5, 0, 1.3, 0);
    drawLimb(pen, blades[look.skin.item]!, 0.09, 1.2, 0, 1.55, -0.05, 1.6, -0.3, 1.38, -0.38);
  } else {
    drawLimb(pen, "#6b5136", 0.1, 0.3, 0, 1.25, 0);
    drawLimb(pen, blades[look.skin.item]!, 0.2, 1.15, 0, 1.22, -0.3, 0.95, -0.32, 1.05, 0);
  }
  drawLimb(pen, cloak, 0.24, 0, 0, 0.45, 0);
  pen.restore();
  oval(pen, "#e0453a", 0, 0, 0.45, 0.7);
  oval(pen, cloak, -0.02, 0, 0.41, 0.66);
  for (const side of look.character === "gamekeeper" ? [-1, 1] : []) {
    drawLimb(pen, "#d9d2bd", 0.05, 0.1, side * 0.2, 0.2, side * 0.52, 0.55, side * 0.62);
    drawLimb(pen, "#d9d2bd", 0.05, 0.17, side * 0.42, -0.12, side * 0.66);
  }
  oval(pen, outline, 0.08, 0, look.character === "ferryman" ? 0.42 : 0.32);
  oval(pen, mask, 0.1, 0, look.character === "ferryman" ? 0.36 : 0.27);
  for (const side of [-1, 1]) oval(pen, "#ff2a1a", 0.29, side * 0.12, 0.06);
}

export function drawFigure(pen: Pen, look: Look, seconds: number): void {
  pen.save();
  pen.scale(1.2, 1.2);
  oval(pen, "#0005", 0, 0, look.team === killers ? 0.85 : 0.55);
  if (look.team === killers) drawKiller(pen, look, seconds);
  else drawSurvivor(pen, look, seconds);
  pen.restore();
  for (let i = 0; i < 3 && look.hold === "stunned"; i++) {
    const angle = seconds * 5 + (i * turn) / 3;
    oval(pen, "#ffe08a", Math.cos(angle) * 0.7, Math.sin(angle) * 0.7, 0.1);
  }
}
