// Clicks, taps and keys as orders. The server finds the way, and does the fighting.
import { keys, onKey } from "roomtick/kit";
import { isHero, isThing, type Actor, type Being } from "./actors";
import { armors, villagers, weapons } from "./kinds";
import { plus, steps, tilesBetween, type Land, type World } from "./land";
import type { Hero, Tile } from "./quest.generated";
import type { Scene } from "./scene";

const talkTiles = 2.3;
const spaceTiles = 6;
/** A shorter press is one step. */
const holdSeconds = 0.16;
/** Keeps held keys within the rate that the schema allows. */
const repeatSeconds = 0.08;

const directions = [
  ["KeyW", "ArrowUp"],
  ["KeyS", "ArrowDown"],
  ["KeyA", "ArrowLeft"],
  ["KeyD", "ArrowRight"],
];

/** The server leaves gear lying that is no better than the hero's. */
function isOutgrown(being: Being, hero: Hero): boolean {
  if (!isThing(being)) return false;
  const [kinds, own] = armors[being.kind] ? [armors, hero.armor] : [weapons, hero.weapon];
  return (kinds[being.kind]?.level ?? Infinity) <= (kinds[own]?.level ?? 0);
}

export class Orders {
  /** The villager whom the hero is walking over to. */
  #listener: Actor | undefined;
  readonly #linesHeard = new Map<number, number>();
  /** The direction that was pressed last, while any is held. */
  #held: { direction: number; untilRepeat: number; runs: boolean } | undefined;

  constructor(
    canvas: HTMLCanvasElement,
    private readonly world: World,
    private readonly land: Land,
    private readonly scene: Scene,
  ) {
    canvas.onpointerdown = ({ button, x, y }) => button === 0 && this.#point({ x, y });
    canvas.onpointermove = ({ pointerType, x, y }) =>
      (scene.pointer = pointerType === "mouse" ? { x, y } : undefined);
    canvas.onpointerleave = () => (scene.pointer = undefined);
    onKey(["Space", "KeyE"], () => this.#actOnNearest());
    for (const [direction, codes] of directions.entries())
      onKey(codes, () => {
        this.#held = { direction, untilRepeat: holdSeconds, runs: false };
        this.#step(direction, 1);
      });
  }

  advance(seconds: number): void {
    this.#followKeys(seconds);
    const [hero, listener] = [this.#hero, this.#listener];
    if (!hero || !listener || isHero(listener.being)) return;
    if (tilesBetween(hero.at, listener.place) > talkTiles) return;
    const { kind } = listener.being;
    const { lines } = villagers[kind]!;
    const heard = this.#linesHeard.get(kind) ?? 0;
    listener.say(lines[heard % lines.length]!);
    this.#linesHeard.set(kind, heard + 1);
    this.#listener = undefined;
  }

  /** Only one who can take orders. */
  get #hero(): Hero | undefined {
    const hero = this.world.mine("Hero");
    return this.world.status === "playing" && hero?.life === "alive" ? hero : undefined;
  }

  #followKeys(seconds: number): void {
    const held = this.#held;
    if (!held) return;
    if (!keys.down(...directions[held.direction]!)) {
      const direction = directions.findIndex((codes) => keys.down(...codes));
      this.#held = direction < 0 ? undefined : { ...held, direction, untilRepeat: 0 };
      if (direction < 0 && held.runs) this.#step(held.direction, 1);
    } else if ((held.untilRepeat -= seconds) <= 0) {
      Object.assign(held, { untilRepeat: repeatSeconds, runs: true });
      this.#step(held.direction, 3);
    }
  }

  /** Goes up to so many tiles. It stops on a door, and deals with whatever it bumps into. */
  #step(direction: number, tiles: number): void {
    const hero = this.#hero;
    if (!hero) return;
    let goal = hero.at;
    for (let taken = 0; taken < tiles && (taken === 0 || !this.land.doorAt(goal)); taken++) {
      const next = plus(goal, steps[direction]!);
      const met = this.scene.nearest(next, 0.5, (being) => !isOutgrown(being, hero));
      if (met && taken === 0 && !met.isSpeaking) return this.#act(met);
      if (met || !this.land.isFree(next)) break;
      goal = next;
    }
    if (goal !== hero.at) this.#walk(goal);
  }

  #walk(goal: Tile): void {
    this.#listener = undefined;
    this.world.send("Move", goal);
  }

  #point(point: Tile): void {
    if (!this.#hero) return;
    const actor = this.scene.actorUnder(point);
    if (actor) return this.#act(actor);
    const place = this.scene.placeUnder(point);
    const tile = { x: Math.round(place.x), y: Math.round(place.y) };
    const goal = this.land.isFree(tile) ? tile : this.#beside(tile, place);
    if (!goal) return;
    this.scene.mark(goal);
    this.#walk(goal);
  }

  /** The free neighbour of a tile that is nearest to a place. */
  #beside(tile: Tile, place: Tile): Tile | undefined {
    return steps
      .map((step) => plus(tile, step))
      .filter((next) => this.land.isFree(next))
      .sort((a, b) => tilesBetween(a, place) - tilesBetween(b, place))[0];
  }

  /** An attacker comes before all else. */
  #actOnNearest(): void {
    const hero = this.#hero;
    if (!hero) return;
    const find = (suits: (being: Being) => boolean): Actor | undefined =>
      this.scene.nearest(hero.at, spaceTiles, suits);
    const actor =
      find((being) => !isThing(being) && being.target === hero.id) ??
      find((being) => !isOutgrown(being, hero));
    if (actor) this.#act(actor);
  }

  #act(actor: Actor): void {
    const [hero, { being }] = [this.#hero!, actor];
    this.#listener = undefined;
    if (!isThing(being)) {
      if (hero.target !== being.id) this.world.send("Attack", { mob: being.id });
    } else if (villagers[being.kind]) {
      const goal = this.#beside(being.at, hero.at);
      if (goal && tilesBetween(hero.at, being.at) > talkTiles) this.#walk(goal);
      this.#listener = actor;
    } else if (isOutgrown(being, hero)) {
      this.scene.float(being.at, "No better than yours", "#fff");
    } else if (hero.errand !== being.id) {
      this.world.send("Take", { thing: being.id });
    }
  }
}
