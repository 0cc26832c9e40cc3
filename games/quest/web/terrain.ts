// The ground and what stands on it, painted once for each patch of tiles that comes into view.
import { penOf } from "roomtick/kit";
import { Brush, tileUnits } from "./brush";
import { plus, steps, type Ground, type Land } from "./land";
import type { Door, Tile } from "./quest.generated";

/** A tile's painter. The origin is the tile's top left, and `luck` is from 0 to 1. */
type Painter = (brush: Brush, luck: number, around: Around) => void;

interface Around {
  /** Whether the tile so far off has the same ground, and blocks. */
  joins(x: number, y: number): boolean;
  groundOf(x: number, y: number): Ground;
}

const shadow = "#00000030";

const tree = (dark: string, light: string): Painter => (brush, luck) => {
  const x = 14 + luck * 4;
  brush.oval(shadow, x + 2, 27, 15, 6);
  brush.box("#6b4527", x - 3, 14, 6, 14, 2);
  brush.oval(dark, x, 7, 17, 14);
  brush.oval(light, x - 3, 2, 12, 10);
  brush.oval("#ffffff20", x - 6, -2, 6, 4);
  if (luck > 0.85) for (const at of [-8, 1, 8]) brush.oval("#f2594b", x + at, 9 - Math.abs(at), 2);
};

const pine: Painter = (brush, luck) => {
  const x = 14 + luck * 4;
  brush.oval(shadow, x + 2, 27, 15, 6);
  brush.box("#4d3320", x - 3, 18, 6, 11);
  for (const [tier, colour] of ["#1c5237", "#23663f", "#2f7d48"].entries()) {
    const [y, half] = [23 - tier * 10, 17 - tier * 4];
    brush.shape(colour, x - half, y, x + half, y, x, y - 19 - luck * 3);
  }
};

const boulder = (dark: string, light: string): Painter => (brush, luck) => {
  const top = -2 + luck * 6;
  brush.oval(shadow, 17, 27, 17, 6);
  brush.shape(dark, 0, 28, -1, 12, 8, top, 24, top + 1, 33, 13, 32, 28, 16, 31);
  brush.shape(light, -1, 12, 8, top, 24, top + 1, 27, 12, 14, 17);
};

const palm: Painter = (brush) => {
  brush.oval(shadow, 19, 27, 13, 4);
  brush.line("#9a6a3a", 5, 14, 27, 16, 12, 19, 0);
  for (const [x, y] of [[-16, 7], [-13, -7], [2, -12], [15, -6], [16, 8]] as const)
    brush.line("#3d9a52", 5, 19, -1, 19 + x * 0.6, y * 0.5 - 5, 19 + x, y - 1);
};

const cactus: Painter = (brush) => {
  brush.oval(shadow, 18, 28, 11, 4);
  brush.line("#3f8a4d", 5, 7, 8, 7, 16, 16, 18, 25, 13, 25, 4);
  brush.line("#4fa35a", 8, 16, 26, 16, 0);
};

const headstone: Painter = (brush, luck) => {
  brush.oval(shadow, 17, 28, 12, 4);
  brush.box("#7d8494", 7, 4 + luck * 4, 19, 24 - luck * 4, 7);
  brush.box("#a9b0bd", 7, 4 + luck * 4, 16, 24 - luck * 4, 7);
  brush.line("#6c7382", 2, 15, 12, 15, 22, 15, 15, 11, 15, 19, 15);
};

const wall = (top: string, face: string): Painter => (brush, luck, around) => {
  brush.box(top, 0, 0, 32, 32);
  brush.box("#ffffff0c", 3 + luck * 12, 4 + luck * 6, 12, 6, 2);
  if (!around.joins(0, -1)) brush.box("#ffffff28", 0, 0, 32, 3);
  if (around.joins(0, 1)) return;
  brush.box(face, 0, 10, 32, 22);
  for (const y of [10, 17, 24]) {
    brush.box(shadow, 0, y, 32, 1);
    brush.box(shadow, y === 17 ? 8 : 22, y, 1, 7);
  }
  brush.box(shadow, 0, 32, 32, 5);
};

const house: Painter = (brush, luck, around) => {
  if (around.groundOf(0, 1) !== "house") {
    brush.box("#f0e0bd", 0, 0, 32, 32);
    for (const x of [0, 30]) brush.box("#7a5232", x, 0, 2, 32);
    if (luck > 0.35) brush.box("#7a5232", 8, 9, 16, 15, 2);
    if (luck > 0.35) brush.box("#ffd772", 10, 11, 12, 11, 1);
    for (const y of [0, 32]) brush.box(shadow, 0, y, 32, 5);
    return;
  }
  brush.box("#9e3d32", 0, 0, 32, 32);
  for (let i = 0; i < 16; i++)
    brush.box(i % 3 ? "#c2523f" : "#cd5f46", (i % 4) * 8, (i >> 2) * 8, 7.4, 7, 2);
  if (around.groundOf(0, -1) !== "house") brush.box("#7c2d27", -1, -3, 34, 6, 2);
};

const liquid = (ripple: string, rim: string): Painter => (brush, luck, around) => {
  const crest = luck * 24;
  if (luck > 0.5) brush.line(ripple, 1.5, 6, crest, 11, crest - 2, 16, crest, 21, crest - 2);
  for (const { x, y } of steps) {
    if (around.joins(x, y) || ["planks", "nothing"].includes(around.groundOf(x, y))) continue;
    for (const along of [-11, 0, 11])
      brush.oval(rim, 16 + x * 15 + y * along, 16 + y * 15 + x * along, x ? 3.5 : 7, y ? 3.5 : 7);
  }
};

const tufts = (blade: string, petal: string): Painter => (brush, luck) => {
  const [x, y] = [6 + ((luck * 97) % 1) * 20, 8 + ((luck * 53) % 1) * 18];
  if (luck < 0.3) brush.line(blade, 1.4, x - 3, y - 3, x - 1, y, x, y - 5, x + 1, y, x + 3, y - 3);
  if (luck < 0.93) return;
  for (const step of steps) brush.oval(petal, x + step.x * 2, y + step.y * 2, 1.7);
  brush.oval("#ffd24a", x, y, 1.3);
};

const pebbles = (colour: string): Painter => (brush, luck) => {
  if (luck > 0.45) return;
  brush.oval(colour, 5 + luck * 46, 6 + ((luck * 71) % 1) * 20, 2.6, 1.6);
  brush.oval(colour, 26 - luck * 40, 6 + ((luck * 37) % 1) * 20, 1.5, 1);
};

const boards: Painter = (brush, luck) => {
  for (const y of [0, 8, 16, 24]) brush.box("#00000022", 0, y, 32, 1);
  brush.box("#00000022", luck * 30, Math.floor((luck * 40) % 4) * 8, 1, 8);
};

const flagstones: Painter = (brush, luck) => {
  for (const y of [1, 17]) brush.box(luck > 0.5 ? "#ffffff12" : "#ffffff0a", 1, y, 30, 14, 2);
};

interface Look {
  colour: string;
  /** Where it can be walked on. */
  litter?: Painter;
  /** Where it blocks, and where it does so with no neighbour of its kind. */
  mass?: Painter;
  lone?: Painter;
}

const oak = tree("#35813f", "#4ea04a");
const yew = tree("#33414a", "#46565e");
const chalk = boulder("#a8977c", "#c9b99a");
const sandstone = boulder("#a2603a", "#c47e4a");

const looks: Record<Ground, Look> = {
  meadow: { colour: "#7dbb58", litter: tufts("#5d9c45", "#fff6ea"), mass: oak },
  forest: { colour: "#4c9150", litter: tufts("#387a42", "#c79cf0"), mass: pine },
  beach: { colour: "#eedaa0", litter: pebbles("#d8bf82"), mass: chalk, lone: palm },
  desert: { colour: "#dfac6a", litter: pebbles("#c89353"), mass: sandstone, lone: cactus },
  graveyard: { colour: "#62766c", litter: tufts("#4c5f58", "#b9c7d6"), mass: yew, lone: headstone },
  ash: { colour: "#55434a", litter: pebbles("#a8492e"), mass: boulder("#2b2229", "#44343d") },
  cave: { colour: "#76624f", litter: pebbles("#604e3f"), mass: wall("#382d28", "#52433a") },
  keep: { colour: "#5d6178", litter: flagstones, mass: wall("#2e3044", "#7c8098") },
  indoors: { colour: "#b9834f", litter: boards, mass: wall("#4a3222", "#d9c6a0") },
  house: { colour: "#f0e0bd", mass: house },
  road: { colour: "#cfb07c", litter: pebbles("#b59b6c"), mass: boulder("#77736c", "#9b968c") },
  planks: { colour: "#a9763f", litter: boards, mass: wall("#6b4527", "#87592f") },
  water: { colour: "#3f93cf", mass: liquid("#7cc0ea", "#bfe6f7") },
  lava: { colour: "#ee6420", mass: liquid("#ffc247", "#8c2d18") },
  nothing: { colour: "#14111a" },
};

/** Each runs into those after it with a ragged edge. */
const soft: Ground[] = ["meadow", "forest", "graveyard", "ash", "beach", "desert", "road"];

function luckOf({ x, y }: Tile): number {
  const mixed = Math.imul(x * 374761393 + y * 668265263, 1274126177);
  return (Math.imul(mixed ^ (mixed >>> 13), 1103515245) >>> 8) / 2 ** 24;
}

function paintDoor(brush: Brush, door: Door): void {
  if (door.portal) {
    for (const [ring, colour] of ["#7b4fe066", "#8f6bf2", "#c6b0ff", "#fff"].entries())
      brush.oval(colour, 16, 16, 17 - ring * 4.4);
    return;
  }
  brush.box("#caa25c", 2, 0, 28, 32, 6);
  brush.box("#1d1418", 5, 3, 22, 29, 7);
  brush.shape("#ffd77230", 9, 32, 23, 32, 20, 18, 12, 18);
}

function surroundings(land: Land, tile: Tile): Around {
  const groundOf = (x: number, y: number): Ground => land.groundAt(plus(tile, { x, y }));
  const isSolid = (at: Tile): boolean => !land.isFree(at) || !!land.doorAt(at);
  return {
    groundOf,
    joins: (x, y) => groundOf(x, y) === groundOf(0, 0) && isSolid(plus(tile, { x, y })),
  };
}

function paintEdges(brush: Brush, land: Land, tile: Tile): void {
  const ground = land.groundAt(tile);
  for (const { x, y } of soft.includes(ground) ? steps : []) {
    if (soft.indexOf(land.groundAt(plus(tile, { x, y }))) <= soft.indexOf(ground)) continue;
    for (const along of [-10, 0, 10]) {
      const radius = 5 + 3 * luckOf(plus(tile, { x: along, y: 0 }));
      brush.oval(looks[ground].colour, 16 + x * 13 + y * along, 16 + y * 13 + x * along, radius);
    }
  }
}

function paintContent(brush: Brush, land: Land, tile: Tile): void {
  const { litter, mass, lone = mass } = looks[land.groundAt(tile)];
  const [door, near] = [land.doorAt(tile), surroundings(land, tile)];
  if (door) return paintDoor(brush, door);
  const isLone = !steps.some(({ x, y }) => near.joins(x, y));
  (land.isFree(tile) ? litter : isLone ? lone : mass)?.(brush, luckOf(tile), near);
}

function paintColour(brush: Brush, land: Land, tile: Tile): void {
  brush.box(looks[land.groundAt(tile)].colour, 0, 0, tileUnits, tileUnits);
}

const patchTiles = 8;
const mostPatches = 80;

export class Terrain {
  readonly #patches = new Map<string, HTMLCanvasElement>();
  #tilePixels = 0;

  constructor(private readonly land: Land) {}

  /** Fills the pen's canvas. `left` and `top` are its place on the map, in whole pixels. */
  draw(pen: CanvasRenderingContext2D, left: number, top: number, tilePixels: number): void {
    if (tilePixels !== this.#tilePixels || this.#patches.size > mostPatches) this.#patches.clear();
    this.#tilePixels = tilePixels;
    const size = patchTiles * tilePixels;
    for (let y = Math.floor(top / size); y * size < top + pen.canvas.height; y++)
      for (let x = Math.floor(left / size); x * size < left + pen.canvas.width; x++) {
        const patch =
          this.#patches.get(`${x} ${y}`) ?? this.#paint({ x: x * patchTiles, y: y * patchTiles });
        this.#patches.set(`${x} ${y}`, patch);
        pen.drawImage(patch, x * size - left, y * size - top);
      }
  }

  #paint(corner: Tile): HTMLCanvasElement {
    const pixels = patchTiles * this.#tilePixels;
    const brush = new Brush(penOf({ width: pixels, height: pixels }, { alpha: false }));
    brush.pen.scale(this.#tilePixels / tileUnits, this.#tilePixels / tileUnits);
    // The ring of tiles around the patch is painted too, since trees and shadows reach over.
    for (const paint of [paintColour, paintEdges, paintContent])
      for (let y = -1; y <= patchTiles; y++)
        for (let x = -1; x <= patchTiles; x++) {
          const tile = plus(corner, { x, y });
          brush.at(x * tileUnits, y * tileUnits, () => paint(brush, this.land, tile));
        }
    return brush.pen.canvas;
  }
}

/** The whole map, at a pixel for each tile. */
export function paintOverview(canvas: HTMLCanvasElement, land: Land): void {
  const { width, height, doors } = land.chart;
  const brush = new Brush(penOf(Object.assign(canvas, { width, height })));
  for (let y = 0; y < height; y++)
    for (let x = 0; x < width; x++) {
      const ground = land.groundAt({ x, y });
      brush.box(ground === "house" ? "#ff6a50" : looks[ground].colour, x, y, 1, 1);
      if (!land.isFree({ x, y })) brush.box("#00000060", x, y, 1, 1);
    }
  for (const { at } of doors) brush.box("#ffe9a8", at.x, at.y, 1, 1);
}
