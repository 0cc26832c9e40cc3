// The ground, and what grows and stands on it.
import { penOf } from "roomtick/kit";
import { realms } from "./content";
import type { Realm } from "./fog.generated";
import { cellMetres, centreOf, distance, sideCells, type Land, type Point } from "./land";
import { box, line, oval, scatter, stamp, turn, type Pen } from "./paint";

/** What the screen shows, in metres. */
export interface Frame extends Point {
  width: number;
  height: number;
}

const soilMetres = 12;
const variants = 5;

/** The top of something tall leans away from the middle of the screen. */
export function lean(frame: Point, place: Point, by = 0.055): Point {
  return { x: place.x + (place.x - frame.x) * by, y: place.y + (place.y - frame.y) * by };
}

function eachSquare(frame: Frame, size: number, visit: (x: number, y: number) => void): void {
  const first = (middle: number, span: number): number =>
    Math.floor((middle - span / 2 - 1) / size);
  for (let y = first(frame.y, frame.height); y * size < frame.y + frame.height / 2 + 1; y++)
    for (let x = first(frame.x, frame.width); x * size < frame.x + frame.width / 2 + 1; x++)
      visit(x, y);
}

function paintSoil(pen: Pen, realm: Realm): void {
  const { soil, growth } = realms[realm];
  const spot = (i: number, axis: number): number => (scatter(i, axis) - 0.5) * soilMetres;
  box(pen, soil, 0, 0, soilMetres + 1, soilMetres + 1);
  // Patches are repeated on every side, so that the tiles meet without a seam.
  for (let i = 0; i < 110; i++)
    for (let copy = 0; copy < 9; copy++) {
      const x = spot(i, 1) + ((copy % 3) - 1) * soilMetres;
      const y = spot(i, 2) + (Math.floor(copy / 3) - 1) * soilMetres;
      const tint = i % 2 ? "#0000000d" : `${growth}12`;
      oval(pen, tint, x, y, 0.3 + scatter(i, 3), 0.3 + scatter(i, 4));
    }
  for (let i = 0; i < 700; i++) {
    const [x, y] = [spot(i, 5), spot(i, 6)];
    if (i % 9 === 0) oval(pen, i % 2 ? "#ffffff1a" : "#8a5a2a55", x, y, 0.07, 0.05);
    else line(pen, i % 3 ? `${growth}70` : "#00000030", 0.03, x, y, x + spot(i, 7) / 60, y - 0.17);
  }
}

export function drawSoil(pen: Pen, frame: Frame, realm: Realm): void {
  eachSquare(frame, soilMetres, (x, y) => {
    const place = { x: (x + 0.5) * soilMetres, y: (y + 0.5) * soilMetres };
    stamp(pen, realm, place, soilMetres + 0.05, (own) => paintSoil(own, realm));
  });
}

function paintFloor(pen: Pen, seed: number, isBasement: boolean): void {
  const planks = isBasement ? ["#3b2224", "#45282a", "#341e21"] : ["#5d4a36", "#66523b", "#554330"];
  box(pen, "#211a14", 0, 0, 2, 2);
  for (let i = 0; i < 4; i++) {
    const y = (i - 1.5) * 0.375;
    box(pen, planks[Math.floor(scatter(seed, i) * 3)]!, 0, y, 2, 0.34);
    box(pen, "#0005", scatter(i, seed) - 0.5, y, 0.03, 0.34);
  }
}

function paintReeds(pen: Pen, seed: number, growth: string): void {
  oval(pen, "#0000001c", 0, 0, 0.95);
  for (let i = 0; i < 46; i++) {
    const [x, y] = [(scatter(seed, i) - 0.5) * 1.6, (scatter(i, seed + 9) - 0.5) * 1.5 + 0.2];
    const tip = [x + (scatter(i, 3) - 0.4) * 0.3, y - 0.45] as const;
    line(pen, i % 3 ? growth : "#a3a566", 0.04, x, y, ...tip);
    if (i % 8 === 0) oval(pen, "#4a2f1d", ...tip, 0.04, 0.09);
  }
}

function paintRubble(pen: Pen, seed: number): void {
  const shades = ["#5f6466", "#515659", "#6d706c", "#55604f"];
  box(pen, "#1c1f21", 0, 0, 1.3, 1.3);
  for (let stone = 0; stone < 7; stone++) {
    const luck = (i: number): number => scatter(seed * 7 + stone, i);
    const isBase = stone < 4;
    const x = isBase ? (stone % 2) * 0.72 - 0.36 : luck(10) * 0.8 - 0.4;
    const y = isBase ? (stone >> 1) * 0.72 - 0.36 : luck(11) * 0.8 - 0.4;
    pen.beginPath();
    for (let corner = 0; corner < 6; corner++) {
      const angle = (corner + luck(corner) * 0.6 + stone / 2) * (turn / 6);
      const radius = (isBase ? 0.44 : 0.24) + luck(corner + 20) * 0.12;
      pen.lineTo(x + Math.cos(angle) * radius, y + Math.sin(angle) * radius);
    }
    pen.closePath();
    pen.fillStyle = isBase ? shades[(stone + seed) % 4]! : "#7b7f7e";
    pen.strokeStyle = "#1c1f21";
    pen.lineWidth = 0.05;
    pen.fill();
    pen.stroke();
  }
}

export function drawGround(pen: Pen, frame: Frame, land: Land): void {
  const { realm, basement } = land.layout;
  const { growth } = realms[realm];
  drawSoil(pen, frame, realm);
  eachSquare(frame, cellMetres, (x, y) => {
    const seed = Math.floor(scatter(x, y) * variants);
    const place = centreOf({ x, y });
    const mark = land.at(x, y);
    const isBasement = distance({ x, y }, basement) < 4.5;
    if (mark === "_")
      stamp(pen, `_${seed}${isBasement}`, place, 1.54, (own) => paintFloor(own, seed, isBasement));
    if (mark === ",")
      stamp(pen, `,${seed}${realm}`, place, 2.2, (own) => paintReeds(own, seed, growth));
  });
  eachSquare(frame, cellMetres, (x, y) => {
    const seed = Math.floor(scatter(x, y) * variants);
    if (land.at(x, y) === "o")
      stamp(pen, `o${seed}`, centreOf({ x, y }), 2.2, (own) => paintRubble(own, seed));
  });
}

function paintWallTop(pen: Pen, seed: number): void {
  box(pen, "#2c2f34", 0, 0, 2, 2);
  for (let row = 0; row < 4; row++)
    for (let column = 0; column < 3; column++) {
      const shade = ["#666b70", "#5a5f66", "#707377", "#56625a"][
        Math.floor(scatter(seed * 4 + row, column) * 4)
      ]!;
      box(pen, shade, (column - 1 + (row % 2) / 2) * 0.8, (row - 1.5) * 0.4, 0.75, 0.35);
    }
}

function paintCrown(pen: Pen, seed: number, growth: string): void {
  for (let i = 0; i < 7; i++) {
    const angle = (i / 7 + scatter(seed, i) / 10) * turn;
    const tip = (metres: number, bend: number): [number, number] => [
      Math.cos(angle + bend) * metres,
      Math.sin(angle + bend) * metres,
    ];
    line(pen, "#2a2019", 0.16, 0, 0, ...tip(0.8, 0.15));
    line(pen, "#2a2019", 0.07, ...tip(1.6, -0.1), ...tip(0.8, 0.15), ...tip(1.4, 0.45));
    for (let leaf = 0; leaf < 12; leaf++) {
      const place = tip(0.7 + scatter(i, leaf + seed), scatter(leaf, i + seed) - 0.4);
      oval(pen, leaf % 3 ? "#1d3020b0" : `${growth}a0`, ...place, 0.1 + scatter(leaf, i) * 0.14);
    }
  }
  oval(pen, "#3b2d21", 0, 0, 0.34);
}

export function drawTree(pen: Pen, frame: Point, place: Point, seed: number, realm: Realm): void {
  const top = lean(frame, place, 0.08);
  oval(pen, "#0004", place.x, place.y, 0.85);
  line(pen, "#2f241b", 1.1, place.x, place.y, (place.x + top.x) / 2, (place.y + top.y) / 2);
  stamp(pen, `T${seed}${realm}`, top, 4, (own) => paintCrown(own, seed, realms[realm].growth));
}

export function drawWallsAndTrees(pen: Pen, frame: Frame, land: Land): void {
  const half = cellMetres / 2;
  pen.beginPath();
  eachSquare(frame, cellMetres, (x, y) => {
    if (land.at(x, y) !== "#") return;
    const foot = centreOf({ x, y });
    const top = lean(frame, foot);
    for (const share of [0, 0.25, 0.5, 0.75]) {
      const [left, up] = [foot.x + (top.x - foot.x) * share, foot.y + (top.y - foot.y) * share];
      pen.rect(left - half - 0.03, up - half - 0.03, cellMetres + 0.06, cellMetres + 0.06);
    }
  });
  pen.fillStyle = "#23262c";
  pen.fill();
  eachSquare(frame, cellMetres, (x, y) => {
    const seed = Math.floor(scatter(x, y) * variants);
    const top = lean(frame, centreOf({ x, y }));
    if (land.at(x, y) === "#") stamp(pen, `#${seed}`, top, 1.6, (own) => paintWallTop(own, seed));
  });
  eachSquare(frame, cellMetres, (x, y) => {
    const seed = Math.floor(scatter(x, y) * variants);
    if (land.at(x, y) === "T") drawTree(pen, frame, centreOf({ x, y }), seed, land.layout.realm);
  });
}

/** Paints each picture that the land needs, so that the first frame of play does not have to. */
export function prepareTerrain(land: Land): void {
  const side = sideCells * cellMetres;
  const whole = { x: side / 2, y: side / 2, width: side, height: side };
  const pen = penOf();
  drawGround(pen, whole, land);
  drawWallsAndTrees(pen, whole, land);
}
