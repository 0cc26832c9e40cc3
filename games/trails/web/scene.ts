// One frame of the arena, and of the minimap.
import { penOf } from "roomtick/kit";
import { drawBackdrop, drawFloor, drawSkyline } from "./arena";
import { drawBike, drawName, drawTrail } from "./bikes";
import type { Camera } from "./camera";
import { fill, fit, Glow, halo, stroke, type Pen } from "./paint";
import { bearingOf, colourOf, lineOf, placeOf, type Ride } from "./trail";
import type { Wreck } from "./wrecks";

/** A trail comes out of its bike's back, not its nose. */
const hiddenTrailCells = 3;

export interface World {
  size: number;
  bikes: readonly Ride[];
  wrecks: readonly Wreck[];
  own: Ride | undefined;
  nameOf: (seat: number) => string;
}

export class Scene {
  readonly #pen: Pen;
  readonly #backdrop: Pen;
  readonly #glow = new Glow();
  readonly #font = `600 12px ${getComputedStyle(document.body).fontFamily}`;

  /** `backdrop` lies under `canvas` and holds what is soft, in few pixels that CSS stretches. */
  constructor(canvas: HTMLCanvasElement, backdrop: HTMLCanvasElement) {
    this.#pen = penOf(canvas);
    this.#backdrop = penOf(backdrop, { alpha: false });
  }

  draw(camera: Camera, world: World): void {
    const { width, height } = camera;
    const pen = this.#pen;
    const backdrop = this.#backdrop;
    const glow = this.#glow.pen;

    fit(backdrop, width, height, 4);
    drawBackdrop(backdrop, camera);
    for (const bike of world.bikes) {
      const at = camera.project(placeOf(bike));
      halo(backdrop, colourOf(bike.owner), 0.45, at, at.scale * 20, camera.flattening);
    }
    this.#glow.begin(width, height);

    pen.setTransform(pen.canvas.width / width, 0, 0, pen.canvas.height / height, 0, 0);
    pen.globalCompositeOperation = "source-over";
    pen.clearRect(0, 0, width, height);
    drawSkyline(pen, camera);

    // Light adds up in any order, so nothing is sorted by depth.
    pen.globalCompositeOperation = "lighter";
    pen.lineJoin = "round";
    drawFloor(pen, glow, camera, world.size);
    for (const bike of world.bikes) {
      drawTrail(pen, glow, camera, { ...bike, odometer: bike.odometer - hiddenTrailCells });
    }
    for (const bike of world.bikes) drawBike(pen, camera, bike);
    for (const wreck of world.wrecks) wreck.draw(pen, glow, camera);
    this.#glow.addTo(backdrop, width, height);

    pen.globalCompositeOperation = "source-over";
    pen.font = this.#font;
    pen.textAlign = "center";
    for (const bike of world.bikes) {
      if (bike !== world.own) drawName(pen, camera, bike, world.nameOf(bike.owner));
    }
  }
}

/** North is up. */
export function drawMinimap(pen: Pen, world: World): void {
  const scale = pen.canvas.width / world.size;
  const unit = world.size / 140;
  pen.setTransform(scale, 0, 0, scale, 0, 0);
  pen.clearRect(0, 0, world.size, world.size);
  for (const bike of world.bikes) {
    const colour = colourOf(bike.owner);
    const isOwn = bike === world.own;
    const { x, y } = placeOf(bike);
    stroke(pen, colour, isOwn ? 1 : 0.8, unit * (isOwn ? 1.6 : 1), () => {
      for (const corner of lineOf(bike)) pen.lineTo(corner.x, corner.y);
    });
    fill(pen, isOwn ? "#ffffff" : colour, 1, () => {
      const reach = unit * (isOwn ? 5.5 : 3.2);
      for (const tip of [0, 2.4, -2.4]) {
        const angle = bearingOf(bike) + tip;
        pen.lineTo(x + Math.sin(angle) * reach, y - Math.cos(angle) * reach);
      }
    });
  }
  for (const wreck of world.wrecks) {
    stroke(pen, colourOf(wreck.ride.owner), Math.max(1 - wreck.seconds, 0), unit, () => {
      pen.arc(wreck.place.x, wreck.place.y, wreck.seconds * 16 * unit, 0, 2 * Math.PI);
    });
  }
}
