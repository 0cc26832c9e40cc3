// Small strokes for canvas 2D. The pen's unit is the metre.
import { penOf, type Pen } from "roomtick/kit";
import type { Point } from "./land";

export type { Pen };
export const turn = 2 * Math.PI;

/** From 0 up to 1, and always the same for the same numbers. */
export function scatter(a: number, b = 0): number {
  let bits = Math.imul(a * 7919 + b * 104729 + 1, 0x9e3779b1);
  bits = Math.imul(bits ^ (bits >>> 15), 0x85ebca6b);
  return ((bits ^ (bits >>> 13)) >>> 0) / 2 ** 32;
}

export function oval(pen: Pen, colour: string, x: number, y: number, rx: number, ry = rx): void {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.ellipse(x, y, rx, ry, 0, 0, turn);
  pen.fill();
}

/** By its centre. */
export function box(pen: Pen, colour: string, x: number, y: number, w: number, h: number): void {
  pen.fillStyle = colour;
  pen.fillRect(x - w / 2, y - h / 2, w, h);
}

function stroke(pen: Pen, colour: string, width: number): void {
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.lineCap = pen.lineJoin = "round";
  pen.stroke();
}

/** Through points given as x, y, x, y... */
export function line(pen: Pen, colour: string, width: number, ...points: number[]): void {
  pen.beginPath();
  for (let i = 0; i < points.length; i += 2) pen.lineTo(points[i]!, points[i + 1]!);
  stroke(pen, colour, width);
}

/** Around the origin, clockwise from the top, in shares of a turn. */
export function ring(pen: Pen, colour: string, width: number, radius: number, to = 1, from = 0) {
  pen.beginPath();
  pen.arc(0, 0, radius, (from - 0.25) * turn, (to - 0.25) * turn);
  stroke(pen, colour, width);
}

/** Around the origin. `colour` is #rrggbb; `spread` narrows it to a beam along x. */
export function glow(pen: Pen, colour: string, radius: number, strength: number, spread = Math.PI) {
  const fade = pen.createRadialGradient(0, 0, 0, 0, 0, radius);
  fade.addColorStop(0, colour);
  fade.addColorStop(0.35, `${colour}70`);
  fade.addColorStop(1, `${colour}00`);
  pen.save();
  pen.globalCompositeOperation = "lighter";
  pen.globalAlpha *= strength;
  pen.fillStyle = fade;
  pen.beginPath();
  pen.moveTo(0, 0);
  pen.arc(0, 0, radius, -spread, spread);
  pen.fill();
  pen.restore();
}

/** Draws with the origin at `place`, and x along `angle`. */
export function at(pen: Pen, place: Point, angle: number, draw: () => void): void {
  pen.save();
  pen.translate(place.x, place.y);
  pen.rotate(angle);
  draw();
  pen.restore();
}

export function label(pen: Pen, colour: string, text: string, y: number, metres = 0.42): void {
  pen.save();
  pen.translate(0, y);
  pen.scale(metres / 16, metres / 16);
  pen.font = "600 16px system-ui, sans-serif";
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  pen.fillStyle = "#000a";
  pen.fillText(text, 1, 1);
  pen.fillStyle = colour;
  pen.fillText(text, 0, 0);
  pen.restore();
}

const sprites = new Map<string, HTMLCanvasElement>();
const spritePixelsPerMetre = 48;

/** Stamps a square picture, which `draw` makes around the origin the first time. */
export function stamp(pen: Pen, key: string, place: Point, size: number, draw: (pen: Pen) => void) {
  let sprite = sprites.get(key);
  if (!sprite) {
    const pixels = Math.ceil(size * spritePixelsPerMetre);
    const own = penOf({ width: pixels, height: pixels });
    own.setTransform(pixels / size, 0, 0, pixels / size, pixels / 2, pixels / 2);
    draw(own);
    sprites.set(key, (sprite = own.canvas));
  }
  pen.drawImage(sprite, place.x - size / 2, place.y - size / 2, size, size);
}
