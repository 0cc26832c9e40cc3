// Explosions: a flash, a ring and sparks.
import { glow } from "./sky";
import type { Explosion } from "./squadron.generated";

const lastsSeconds = 0.8;

export class Blast {
  #age = 0;
  readonly #sparks = Array.from({ length: 26 }, () => ({
    bearing: Math.random() * 2 * Math.PI,
    reach: 0.3 + Math.random(),
  }));

  constructor(private readonly explosion: Explosion) {}

  get isOver(): boolean {
    return this.#age >= 1;
  }

  /** How far it throws the picture, in pixels. */
  get shake(): number {
    return (this.explosion.of_ship ? 16 : 3) * (1 - this.#age) ** 3;
  }

  draw(pen: CanvasRenderingContext2D, seconds: number): void {
    this.#age = Math.min(this.#age + seconds / lastsSeconds, 1);
    const { x, y, of_ship } = this.explosion;
    const radius = (of_ship ? 220 : 110) * (1 - (1 - this.#age) ** 3);
    pen.save();
    pen.translate(x + 32, y + (of_ship ? 16 : 32));
    Object.assign(pen, { globalCompositeOperation: "lighter", globalAlpha: 1 - this.#age });
    glow(pen, of_ship ? "#6fb8ff" : "#ff7a2d", 0, 0, 30 + radius);
    glow(pen, "#fff4d0", 0, 0, 20 + radius / 2);
    Object.assign(pen, { strokeStyle: "#ffd9a0", lineWidth: 4 * (1 - this.#age) + 1 });
    pen.beginPath();
    pen.arc(0, 0, radius * 0.7, 0, 2 * Math.PI);
    for (const { bearing, reach } of this.#sparks) {
      const [dx, dy] = [Math.cos(bearing) * radius * reach, Math.sin(bearing) * radius * reach];
      pen.moveTo(dx * 0.85, dy * 0.85);
      pen.lineTo(dx, dy);
    }
    pen.stroke();
    pen.restore();
  }
}
