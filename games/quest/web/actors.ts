// What is on show of each hero, mob and thing: a place between tiles, a pose, and what it says.
import type { Brush } from "./brush";
import { creatures } from "./creatures";
import { drawPerson, drawThing, heroIn } from "./figures";
import { heightOf, nameOf } from "./kinds";
import { tilesBetween } from "./land";
import type { Hero, Mob, Thing, Tile } from "./quest.generated";

export type Being = Hero | Mob | Thing;

export const isHero = (being: Being): being is Hero => "life" in being;
export const isThing = (being: Being): being is Thing => "blinking" in being;

const swingSeconds = 0.28;
const lungeUnits = 8;
const flinchSeconds = 0.15;
/** Farther than this is a door or a respawn, and no walk. */
const longestGlideTiles = 4;

export class Actor {
  /** In tiles, with fractions. */
  readonly place: Tile;
  #side = 1;
  #seconds = 0;
  #isWalking = false;
  #swingLeft = 0;
  #flinchLeft = 0;
  #speech = { text: "", secondsLeft: 0 };
  #hp: number;

  constructor(readonly being: Being) {
    this.place = { ...being.at };
    this.#hp = isThing(being) ? 0 : being.hp;
  }

  get name(): string {
    return isHero(this.being) ? this.being.name : nameOf(this.being.kind);
  }

  get isSpeaking(): boolean {
    return this.#speech.secondsLeft > 0;
  }

  say(text: string): void {
    this.#speech = { text, secondsLeft: 3 + text.length / 20 };
  }

  swing(): void {
    this.#swingLeft = swingSeconds;
  }

  /** Gives the change since the last call. */
  noteHealth(hp: number): number {
    const change = hp - this.#hp;
    this.#hp = hp;
    if (change < 0) this.#flinchLeft = flinchSeconds;
    return change;
  }

  advance(seconds: number, foe: Actor | undefined): void {
    const { place, being } = this;
    const tiles = tilesBetween(place, being.at);
    // Near a hero's own pace, so that a walk of many tiles is one even motion.
    const pace = (isHero(being) ? 4.5 : 2.5) + 4 * tiles;
    const share = tiles > longestGlideTiles ? 1 : Math.min(1, (pace * seconds) / (tiles || 1));
    const towards = tiles > 0 ? being.at : (foe?.place ?? place);
    this.#side = Math.sign(towards.x - place.x) || this.#side;
    place.x = share === 1 ? being.at.x : place.x + (being.at.x - place.x) * share;
    place.y = share === 1 ? being.at.y : place.y + (being.at.y - place.y) * share;
    this.#isWalking = tiles > 0;
    this.#seconds += seconds;
    this.#swingLeft -= seconds;
    this.#flinchLeft -= seconds;
    this.#speech.secondsLeft -= seconds;
  }

  /** The origin is between the feet. */
  draw(brush: Brush, foe: Actor | undefined): void {
    const { being, place } = this;
    const seconds = this.#seconds + being.id;
    const stride = this.#isWalking ? Math.sin(seconds * 20) : 0;
    const swing = Math.sin((Math.PI * Math.max(this.#swingLeft, 0)) / swingSeconds);
    const pose = { seconds, stride, swing };
    const lunge = (from: number, to = from): number => Math.sign(to - from) * swing * lungeUnits;
    brush.oval("#00000038", 0, 0, 10, 4);
    brush.pen.translate(lunge(place.x, foe?.place.x), lunge(place.y, foe?.place.y));
    brush.pen.scale(this.#side, 1 + 0.02 * Math.sin(seconds * 3) + 0.04 * Math.abs(stride));
    if (this.#flinchLeft > 0 || (isThing(being) && being.blinking && seconds % 0.4 < 0.2))
      brush.pen.globalAlpha = 0.4;
    if (isThing(being)) return drawThing(brush, being.kind, pose);
    if (!isHero(being)) return creatures[being.kind]?.(brush, pose);
    for (const x of being.fiery ? [-9, 9, 0] : []) {
      const tip = -44 + Math.abs(x) - 5 * Math.sin(seconds * 17 + x);
      brush.shape("#ff8a1fb0", x - 9, -12, x, tip, x + 9, -12, x / 2, 2);
    }
    if (being.life === "dead") brush.pen.rotate(-Math.PI / 2);
    drawPerson(brush, heroIn(being.armor, being.weapon, being.owner), pose);
  }

  /** Health, name and speech, which lie over all figures. */
  drawLabels(brush: Brush, colour: string | undefined): void {
    const { being } = this;
    const top = isHero(being) ? -38 : -heightOf(being.kind) - 8;
    if (!isThing(being) && being.hp < being.max_hp && being.hp > 0) {
      const [y, fill] = isHero(being) ? [4, "#6fe06a"] : [top + 3, "#ff5a4d"];
      brush.box("#1a1420c0", -13, y, 26, 5, 2);
      brush.box(fill, -12, y + 1, (24 * being.hp) / being.max_hp, 3);
    }
    if (colour) brush.words(colour, this.name, 0, top, 9);
    if (!this.isSpeaking) return;
    Object.assign(brush.pen, { font: "600 10px system-ui, sans-serif", textAlign: "center" });
    const width = Math.min(brush.pen.measureText(this.#speech.text).width, 320);
    brush.box("#fffaf0", -width / 2 - 7, top - 32, width + 14, 18, 7);
    brush.shape("#fffaf0", -4, top - 15, 4, top - 15, 0, top - 10);
    brush.pen.fillStyle = "#2a2030";
    brush.pen.fillText(this.#speech.text, 0, top - 19.5, 320);
  }
}
