// The station's walls. A piece fills its box exactly, since all of the box is deadly.
import type { Pen } from "roomtick/kit";
import { glow } from "./sky";
import type { Terrain } from "./squadron.generated";

function box(pen: Pen, colour: string, x: number, y: number, width: number, height: number): void {
  pen.fillStyle = colour;
  pen.fillRect(x, y, width, height);
}

function drawPlates(pen: Pen, { width, height }: Terrain): void {
  box(pen, "#151b36", 0, 0, width + 1, height);
  const plate = width / Math.round(width / 64);
  for (let y = 0; y < height; y += 32)
    for (let x = 0; x < width - 1; x += plate) {
      box(pen, y === 0 ? "#3b4878" : "#29335c", x + 2, y + 2, plate - 4, 28);
      box(pen, "#151b36", x + 8, y + 20, 4, 4);
    }
  box(pen, "#8ea4e8", 0, 0, width + 1, 4);
}

function drawReactor(pen: Pen, { width }: Terrain, seconds: number): void {
  box(pen, "#0a0e20", 44, 28, width - 88, 136);
  glow(pen, "#4dffc3", width / 2, 96, 100 + 14 * Math.sin(seconds * 3));
  for (let x = 58; x < width - 60; x += 30) box(pen, "#c9ffee", x, 40, 18, 112);
  for (const y of [62, 122]) box(pen, "#29335c", 44, y, width - 88, 10);
}

function drawDoor(pen: Pen, { width }: Terrain, seconds: number): void {
  box(pen, "#14120c", 0, 10, width, 30);
  pen.fillStyle = "#f2b832";
  for (let x = 4; x < width - 40; x += 40) pen.fill(new Path2D(`M${x} 40l20-30h20l-20 30z`));
  box(pen, "#1c2445", 40, 64, width - 80, 128);
  for (let y = 74; y < 190; y += 24) box(pen, "#46558c", 50, y, width - 100, 12);
  for (const x of [20, width - 20]) glow(pen, "#ff7a3d", x, 80, 22 + 8 * Math.sin(seconds * 6));
}

export function drawTerrain(pen: Pen, terrain: Terrain, seconds: number): void {
  pen.save();
  pen.translate(terrain.x, terrain.y + (terrain.hangs ? terrain.height : 0));
  if (terrain.hangs) pen.scale(1, -1);
  drawPlates(pen, terrain);
  if (terrain.piece === "reactor") drawReactor(pen, terrain, seconds);
  else if (terrain.piece === "door") drawDoor(pen, terrain, seconds);
  else if (terrain.piece === "floor_1") box(pen, "#4fe3ff", 22, 12, 26, 5);
  else if (terrain.piece !== "floor_0")
    for (let x = 80; x < 116; x += 12) box(pen, "#f2b832", x, terrain.height - 20, 7, 7);
  pen.restore();
}
