// The picture: a camera on the player's hero, the land, those in it, and passing effects.
import { penOf } from "roomtick/kit";
import { Actor, isHero, isThing, type Being } from "./actors";
import { Brush, tileUnits } from "./brush";
import { drawFlag } from "./figures";
import { villagers } from "./kinds";
import { tilesBetween, type Land, type World } from "./land";
import type { Tile } from "./quest.generated";
import { Terrain } from "./terrain";

interface Effect {
  place: Tile;
  /** From 0 to 1. */
  age: number;
  lastsSeconds: number;
  draw(age: number): void;
}

/** The server shows a player 28 tiles to each side, and 12 up and down. */
const mostTiles = { across: 54, down: 22 };
/** Where feet stand in their tile. */
const footing = { x: 0.5, y: 0.8 };

export class Scene {
  readonly actors = new Map<number, Actor>();
  /** Where the mouse is, in CSS pixels. */
  pointer: Tile | undefined;
  readonly #brush: Brush;
  readonly #terrain: Terrain;
  readonly #camera: Tile;
  #effects: Effect[] = [];
  #seconds = 0;
  #darkness = 0;

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly world: World,
    private readonly land: Land,
  ) {
    const start = land.chart.checkpoints.find(({ starts }) => starts)!;
    this.#brush = new Brush(penOf(canvas, { alpha: false }));
    this.#terrain = new Terrain(land);
    this.#camera = { x: start.at.x + start.width / 2, y: start.at.y + start.height / 2 };
    this.#watch();
  }

  /** In tiles with fractions, whose whole numbers are the tiles' middles. */
  placeUnder({ x, y }: Tile): Tile {
    const { width, height, clientWidth } = this.canvas;
    const ratio = width / clientWidth;
    return {
      x: this.#camera.x + (x * ratio - width / 2) / this.#tilePixels,
      y: this.#camera.y + (y * ratio - height / 2) / this.#tilePixels,
    };
  }

  /** The nearest mob or thing within so many tiles. */
  nearest(place: Tile, tiles: number, suits?: (being: Being) => boolean): Actor | undefined {
    const tilesTo = (actor: Actor): number => tilesBetween(actor.place, place);
    return [...this.actors.values()]
      .filter((actor) => tilesTo(actor) <= tiles)
      .filter(({ being }) => !isHero(being) && (suits?.(being) ?? true))
      .sort((a, b) => tilesTo(a) - tilesTo(b))[0];
  }

  /** A figure stands up from its tile, so it is looked for a little lower. */
  actorUnder(point: Tile): Actor | undefined {
    const { x, y } = this.placeUnder(point);
    return this.nearest({ x, y: y + 0.15 }, 0.8);
  }

  /** Words that rise, and drift so many units aside. */
  float(place: Tile, text: string, colour: string, drift = 0): void {
    this.#add(place, 1.1, (age) =>
      this.#brush.words(colour, text, drift * (0.5 + age), -24 - 30 * Math.sqrt(age), 13),
    );
  }

  mark(tile: Tile): void {
    this.#add(tile, 0.45, (age) => this.#ring("#fff", 14 - 10 * age));
  }

  draw(seconds: number): void {
    const { pen } = this.#brush;
    const { width, height } = this.canvas;
    this.#advance(seconds);
    const size = this.#tilePixels;
    const left = Math.round((this.#camera.x + 0.5) * size - width / 2);
    const top = Math.round((this.#camera.y + 0.5) * size - height / 2);
    pen.resetTransform();
    this.#terrain.draw(pen, left, top, size);
    pen.setTransform(size / tileUnits, 0, 0, size / tileUnits, -left, -top);
    this.#drawActors();
    for (const { place, age, draw } of this.#effects)
      this.#standing(place, () => {
        pen.globalAlpha = Math.min(1, 3 * (1 - age));
        draw(age);
      });
    pen.resetTransform();
    const veil = `rgb(20 17 26 / ${this.#darkness})`;
    if (this.#darkness > 0) this.#brush.box(veil, 0, 0, width, height);
  }

  get #tilePixels(): number {
    const { width, height } = this.canvas;
    const least = Math.max(width / mostTiles.across, height / mostTiles.down);
    return Math.ceil(Math.max(least, Math.min(width / 13, height / 15)));
  }

  #watch(): void {
    const { world, actors } = this;
    let leavers: Being[] = [];
    for (const type of ["Hero", "Mob", "Thing"] as const) {
      world.onSpawn(type, (being) => actors.set(being.id, new Actor(being)));
      world.onDespawn(type, (being) => {
        actors.delete(being.id);
        leavers = [being, ...leavers.slice(0, 31)];
      });
    }
    // News of a death comes just after the dead have left the view.
    const placeOf = (id: number): Tile | undefined =>
      actors.get(id)?.place ?? leavers.find((being) => being.id === id)?.at;
    for (const type of ["Hero", "Mob"] as const)
      world.onChange(type, (being, fields: string[]) => {
        const actor = actors.get(being.id);
        if (fields.includes("swings")) actor?.swing();
        const change = actor?.noteHealth(being.hp) ?? 0;
        if (!actor || !isHero(being) || fields.includes("life")) return;
        if (change < 0) this.float(actor.place, `${change}`, "#ff7a6b", -28);
        else if (change >= 10) this.float(actor.place, `+${change}`, "#8df58a");
      });
    world.onMessage("Damage", ({ mob, points }) => {
      const place = placeOf(mob);
      if (place) this.float(place, `${points}`, "#ffe56b", 28);
    });
    world.onMessage("Despawn", ({ id }) => {
      const place = placeOf(id);
      if (place) this.#puff(place);
    });
  }

  #add(place: Tile, lastsSeconds: number, draw: Effect["draw"]): void {
    if (!document.hidden) this.#effects.push({ place: { ...place }, age: 0, lastsSeconds, draw });
  }

  #puff(place: Tile): void {
    this.#add(place, 0.45, (age) => {
      for (let turn = 0; turn < 2 * Math.PI; turn += 0.9) {
        const [x, y] = [Math.cos(turn) * (5 + 15 * age), Math.sin(turn) * (5 + 12 * age)];
        this.#brush.oval("#fffaf0", x, y - 10, 7 * (1 - age));
      }
    });
  }

  #ring(colour: string, radius: number): void {
    const { pen } = this.#brush;
    Object.assign(pen, { strokeStyle: colour, lineWidth: 2 });
    pen.beginPath();
    pen.ellipse(0, -1, radius, radius / 2, 0, 0, 2 * Math.PI);
    pen.stroke();
  }

  #standing({ x, y }: Tile, draw: () => void): void {
    this.#brush.at((x + footing.x) * tileUnits, (y + footing.y) * tileUnits, draw);
  }

  #foeOf({ being }: Actor): Actor | undefined {
    return isThing(being) ? undefined : this.actors.get(being.target);
  }

  #advance(seconds: number): void {
    this.#seconds += seconds;
    this.#darkness -= seconds * 2.5;
    for (const actor of this.actors.values()) actor.advance(seconds, this.#foeOf(actor));
    for (const effect of this.#effects) effect.age += seconds / effect.lastsSeconds;
    this.#effects = this.#effects.filter(({ age }) => age < 1);
    const hero = this.world.mine("Hero");
    const place = hero?.life === "alive" && this.actors.get(hero.id)?.place;
    if (!place) return;
    const isCut = tilesBetween(place, this.#camera) > 6;
    const share = isCut ? 1 : 1 - Math.exp(-7 * seconds);
    if (isCut) this.#darkness = 1;
    this.#camera.x += (place.x - this.#camera.x) * share;
    this.#camera.y += (place.y - this.#camera.y) * share;
  }

  #drawActors(): void {
    const hero = this.world.mine("Hero");
    const pointed = this.pointer && this.actorUnder(this.pointer);
    const reach = Math.hypot(this.canvas.width, this.canvas.height) / this.#tilePixels / 2 + 3;
    const shown = [...this.actors.values()]
      .filter(({ being }) => !isHero(being) || being.life !== "outside")
      .filter(({ place }) => tilesBetween(place, this.#camera) < reach)
      .sort((a, b) => a.place.y - b.place.y || +(a.being === hero) - +(b.being === hero));
    const labelOf = (actor: Actor): string | undefined => {
      const { being } = actor;
      // In a fight, a name would cover the foe.
      if (isHero(being)) return being.target ? undefined : being === hero ? "#ffe56b" : "#fff";
      const isNear = isThing(being) && tilesBetween(actor.place, this.#camera) < 3.5;
      if (actor !== pointed && !isNear) return undefined;
      return !isThing(being) ? "#ffb0a6" : villagers[being.kind] ? "#bfe9ff" : "#c9ffb8";
    };
    this.canvas.style.cursor = pointed ? "pointer" : "";
    for (const { id, at } of this.land.chart.checkpoints)
      this.#standing(at, () => drawFlag(this.#brush, id === hero?.checkpoint, this.#seconds));
    for (const actor of shown)
      this.#standing(actor.place, () => {
        if (actor.being.id === hero?.target) this.#ring("#ff5a4d", 15);
        actor.draw(this.#brush, this.#foeOf(actor));
      });
    for (const actor of shown)
      this.#standing(actor.place, () => actor.drawLabels(this.#brush, labelOf(actor)));
  }
}
