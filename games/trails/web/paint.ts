// Light on a 2D canvas. Whatever is soft is drawn small and then stretched, which costs far less
// than `shadowBlur` or a filter.
import { penOf, type Pen } from "roomtick/kit";
import type { Point } from "./trail";

export type { Pen };

/** Fills what `outline` adds to the pen's path. */
export function fill(pen: Pen, colour: string, alpha: number, outline: () => void): void {
  pen.beginPath();
  outline();
  pen.fillStyle = colour;
  pen.globalAlpha = alpha;
  pen.fill();
}

/** Strokes what `outline` adds to the pen's path. */
export function stroke(
  pen: Pen,
  colour: string | CanvasGradient,
  alpha: number,
  pixels: number,
  outline: () => void,
): void {
  pen.beginPath();
  outline();
  pen.strokeStyle = colour;
  pen.globalAlpha = alpha;
  pen.lineWidth = pixels;
  pen.stroke();
}

/** From `top` down to `bottom`; the stops are fractions of the way. */
export function gradient(
  pen: Pen,
  top: number,
  bottom: number,
  stops: readonly (readonly [number, string])[],
): CanvasGradient {
  const made = pen.createLinearGradient(0, top, 0, bottom);
  for (const [at, colour] of stops) made.addColorStop(at, colour);
  return made;
}

const halos = new Map<string, HTMLCanvasElement>();

function haloOf(colour: string): HTMLCanvasElement {
  let image = halos.get(colour);
  if (!image) {
    const pen = penOf({ width: 128, height: 128 });
    image = pen.canvas;
    const light = pen.createRadialGradient(64, 64, 0, 64, 64, 64);
    ["ff", "80", "3c", "1a", "08", "00"].forEach((alpha, i) => {
      light.addColorStop(i / 5, colour + alpha);
    });
    pen.fillStyle = light;
    pen.fillRect(0, 0, 128, 128);
    halos.set(colour, image);
  }
  return image;
}

/** A spot of light in a #rrggbb colour, its height `flat` times its width. */
export function halo(
  pen: Pen,
  colour: string,
  alpha: number,
  at: Point,
  radius: number,
  flat = 1,
): void {
  pen.globalAlpha = alpha;
  pen.drawImage(haloOf(colour), at.x - radius, at.y - radius * flat, 2 * radius, 2 * radius * flat);
}

/** Blurs what is drawn with `pen`, by halving it again and again and adding the halves up. */
export class Glow {
  readonly pen = penOf();
  readonly #levels = [this.pen, penOf(), penOf(), penOf()];

  /** Clears it. The pen then takes the coordinates of a screen of this size. */
  begin(width: number, height: number): void {
    this.#levels.forEach((level, i) => {
      fit(level, width, height, 4 * 2 ** i);
      level.clearRect(0, 0, width, height);
      level.globalCompositeOperation = "lighter";
    });
  }

  addTo(target: Pen, width: number, height: number): void {
    const copy = (alpha: number) => (from: Pen, to: Pen) => {
      to.globalAlpha = alpha;
      to.drawImage(from.canvas, 0, 0, width, height);
      return to;
    };
    this.#levels.reduce(copy(1));
    [target, ...this.#levels.slice(1)].reduceRight(copy(0.8));
  }
}

/** Gives the pen a screen's coordinates, on a canvas that is `shrink` times smaller. */
export function fit(pen: Pen, width: number, height: number, shrink: number): void {
  const across = Math.ceil(width / shrink);
  const down = Math.ceil(height / shrink);
  if (pen.canvas.width !== across) pen.canvas.width = across;
  if (pen.canvas.height !== down) pen.canvas.height = down;
  pen.setTransform(across / width, 0, 0, down / height, 0, 0);
}
