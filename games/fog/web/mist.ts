// The dark beyond sight, and the mist that drifts over everything. Both are drawn small and then
// enlarged, which is quick and softens their edges.
import { penOf } from "roomtick/kit";
import { cellMetres, centreOf, type Land, type Point } from "./land";
import { scatter, turn, type Pen } from "./paint";
import { lean, type Frame } from "./terrain";

export interface Eye extends Point {
  sight: number;
  /** The killer sees far only ahead. */
  facing?: number;
}

const pixelsPerMetre = 7;
const rays = 360;
const killerHalfView = 1.3;
const closeMetres = 4;
const cloudMetres = 46;

export function rangeOf(eye: Eye, angle: number): number {
  const isAhead =
    eye.facing === undefined || Math.cos(angle - eye.facing) > Math.cos(killerHalfView);
  return isAhead ? eye.sight : Math.min(closeMetres, eye.sight);
}

function makeCloud(): HTMLCanvasElement {
  const size = 192;
  const pen = penOf({ width: size, height: size });
  for (let i = 0; i < 46 * 9; i++) {
    const [puff, copy] = [Math.floor(i / 9), i % 9];
    const x = (scatter(puff, 1) + (copy % 3) - 1) * size;
    const y = (scatter(puff, 2) + Math.floor(copy / 3) - 1) * size;
    const radius = 10 + scatter(puff, 3) * 26;
    const fade = pen.createRadialGradient(x, y, 0, x, y, radius);
    fade.addColorStop(0, "#9db4c466");
    fade.addColorStop(1, "#9db4c400");
    pen.fillStyle = fade;
    pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
  }
  return pen.canvas;
}

export class Mist {
  private readonly pen = penOf();
  private readonly cloud = this.pen.createPattern(makeCloud(), "repeat")!;

  /** Without `land`, nothing casts a shadow. `thickness` is the manifest's `mist`. */
  draw(onto: Pen, frame: Frame, eye: Eye, colour: string, thickness: number, land?: Land): void {
    const { pen } = this;
    const [left, top] = [frame.x - frame.width / 2, frame.y - frame.height / 2];
    pen.canvas.width = Math.ceil(frame.width * pixelsPerMetre);
    pen.canvas.height = Math.ceil(frame.height * pixelsPerMetre);
    pen.scale(pen.canvas.width / frame.width, pen.canvas.height / frame.height);
    pen.translate(-left, -top);
    pen.fillStyle = `${colour}c8`;
    pen.fillRect(left, top, frame.width, frame.height);
    this.clearSight(frame, eye, land);

    const seconds = performance.now() / 1000;
    pen.globalAlpha = 0.09 + thickness * 0.045;
    pen.fillStyle = this.cloud;
    for (const wind of [0.5, -0.3]) {
      const drift = new DOMMatrix().translate(seconds * wind, seconds * 0.12).rotate(wind * 70);
      this.cloud.setTransform(drift.scale(cloudMetres / 192));
      pen.fillRect(left, top, frame.width, frame.height);
    }
    onto.drawImage(pen.canvas, left, top, frame.width, frame.height);
  }

  private clearSight(frame: Frame, eye: Eye, land?: Land): void {
    const { pen } = this;
    const faces = new Map<string, Point>();
    pen.beginPath();
    for (let ray = 0; ray < rays; ray++) {
      const angle = (ray / rays) * turn;
      const range = rangeOf(eye, angle);
      const metres = land?.reach(eye, angle, range) ?? range;
      const [x, y] = [eye.x + Math.cos(angle) * metres, eye.y + Math.sin(angle) * metres];
      pen.lineTo(x, y);
      const cell = { x: Math.floor(x / cellMetres), y: Math.floor(y / cellMetres) };
      if (metres < range) faces.set(`${cell.x} ${cell.y}`, cell);
    }
    pen.closePath();
    // A wall whose face is seen is lit to its top.
    for (const cell of faces.values()) {
      const foot = centreOf(cell);
      if (land?.at(cell.x, cell.y) === "T") {
        pen.moveTo(foot.x + 0.7, foot.y);
        pen.arc(foot.x, foot.y, 0.7, 0, turn);
      } else {
        for (const { x, y } of [foot, lean(frame, foot)]) pen.rect(x - 0.8, y - 0.8, 1.6, 1.6);
      }
    }
    const light = pen.createRadialGradient(eye.x, eye.y, 0, eye.x, eye.y, eye.sight);
    light.addColorStop(0.25, "#000");
    light.addColorStop(0.75, "#000a");
    light.addColorStop(1, "#0000");
    pen.fillStyle = light;
    pen.globalCompositeOperation = "destination-out";
    pen.fill();
    pen.globalCompositeOperation = "source-over";
  }
}
