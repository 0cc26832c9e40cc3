// The map that the server loaded: what blocks, where the doors are, and how each tile looks.
import type { Room, RoomtickError } from "roomtick";
import type { Door, Quest, Tile } from "./quest.generated";

export type World = Room<typeof Quest>;
const askForChart = (world: World) => world.request("Chart", {});
type Chart = Awaited<ReturnType<typeof askForChart>>;

/** Of the map's `scenery`. */
const letters = {
  m: "meadow", f: "forest", b: "beach", d: "desert", g: "graveyard", a: "ash", c: "cave", k: "keep",
  i: "indoors", h: "house", r: "road", p: "planks", w: "water", l: "lava", " ": "nothing",
} as const;

export type Ground = (typeof letters)[keyof typeof letters];

/** By kind of mob. Without scenery, a tile looks like the home of whatever lives nearest. */
const habitats: Partial<Record<number, Ground>> = {
  2: "meadow", 3: "graveyard", 4: "forest", 5: "desert", 6: "ash", 7: "beach", 8: "forest",
  9: "ash", 10: "ash", 11: "desert", 12: "graveyard", 13: "keep", 14: "keep",
};

/** In the order of `facing`. */
export const steps = [
  { x: 0, y: -1 },
  { x: 0, y: 1 },
  { x: -1, y: 0 },
  { x: 1, y: 0 },
];

export const plus = (a: Tile, b: Tile): Tile => ({ x: a.x + b.x, y: a.y + b.y });
export const tilesBetween = (a: Tile, b: Tile): number => Math.hypot(a.x - b.x, a.y - b.y);

export class Land {
  readonly #doors: Map<number, Door>;
  readonly #grounds: (Ground | undefined)[];

  static async of(world: World): Promise<Land> {
    for (;;) {
      try {
        return new Land(await askForChart(world));
      } catch (error) {
        // The page that had this seat before a reload may only just have asked.
        if ((error as RoomtickError).reason !== "too_frequent") throw error;
        await new Promise((resume) => setTimeout(resume, 250));
      }
    }
  }

  private constructor(readonly chart: Chart) {
    const known: Partial<Record<string, Ground>> = letters;
    this.#doors = new Map(chart.doors.map((door) => [this.#number(door.at), door]));
    this.#grounds = Array.from(
      { length: chart.width * chart.height },
      (_, number) => known[String.fromCharCode(chart.scenery[number] ?? 0).toLowerCase()],
    );
    this.#guessGrounds();
  }

  isFree(tile: Tile): boolean {
    const number = this.#number(tile);
    const isBlocked = (this.chart.blocked[number >> 3]! >> (number & 7)) & 1;
    return tile.x > 0 && tile.y > 0 && this.#has(tile) && !isBlocked;
  }

  groundAt(tile: Tile): Ground {
    return (this.#has(tile) && this.#grounds[this.#number(tile)]) || "nothing";
  }

  doorAt(tile: Tile): Door | undefined {
    return this.#has(tile) ? this.#doors.get(this.#number(tile)) : undefined;
  }

  #has({ x, y }: Tile): boolean {
    return x >= 0 && y >= 0 && x < this.chart.width && y < this.chart.height;
  }

  #number({ x, y }: Tile): number {
    return y * this.chart.width + x;
  }

  /** Each home spreads over the tiles that can be walked to, and only then over the rest. */
  #guessGrounds(): void {
    const settled: Tile[] = [];
    const settle = (tile: Tile, ground: Ground | undefined): void => {
      if (!ground || !this.#has(tile) || this.#grounds[this.#number(tile)]) return;
      this.#grounds[this.#number(tile)] = ground;
      settled.push(tile);
    };
    const spread = (mayEnter: (tile: Tile) => boolean): void => {
      for (const tile of settled)
        for (const step of steps)
          if (mayEnter(plus(tile, step))) settle(plus(tile, step), this.groundAt(tile));
    };
    for (const { at, starts } of this.chart.checkpoints) if (starts) settle(at, "meadow");
    for (const { at, kind } of this.chart.homes) settle(at, habitats[kind]);
    spread((tile) => this.isFree(tile));
    for (const { to } of this.chart.doors) settle(to, "indoors");
    spread((tile) => this.isFree(tile));
    spread(() => true);
  }
}
