// A match on the canvas: what the viewer sees now, and remembers of what it saw.
import type { Room } from "roomtick";
import { wantsCalm } from "roomtick/kit";
import { killers, realms } from "./content";
import { drawFigure } from "./figures";
import type { Figure, Fog, Manifest, Noise, Placement, Prop, Sound } from "./fog.generated";
import { centreOf, distance, keyOf, Land, sideCells, cellMetres, type Point } from "./land";
import { rangeOf, type Eye, type Mist } from "./mist";
import { at, glow, label, line, oval, ring, scatter, turn, type Pen } from "./paint";
import { painters, untouched, type PropState } from "./props";
import { drawGround, drawWallsAndTrees, prepareTerrain, type Frame } from "./terrain";

export type FogRoom = Room<typeof Fog>;

const pingSeconds = 2.5;
const trackTicks = 210;
/** The sounds that are also shown, for those who play without sound. */
const pingColours: Partial<Record<Noise, string>> = {
  wound: "#ff4b4b",
  scream: "#ff4b4b",
  snap: "#ff4b4b",
  death: "#ff4b4b",
  repaired: "#ffe08a",
  gate: "#7dff9a",
  hatch: "#7fb8ff",
  curse: "#ff9a3a",
  bell: "#58f0d0",
  misfire: "#ffb347",
  rescue: "#ffb347",
  slam: "#e8dcb8",
  vault: "#e8dcb8",
  caw: "#b9b4ff",
  creak: "#b9b4ff",
};

/** Sets the pen to metres, with `centre` in the middle and about `span` metres across. */
export function frameOn(pen: Pen, centre: Point, span: number): Frame {
  const { width, height } = pen.canvas;
  const scale = Math.sqrt(width * height) / span;
  pen.setTransform(scale, 0, 0, scale, width / 2 - centre.x * scale, height / 2 - centre.y * scale);
  return { x: centre.x, y: centre.y, width: width / scale, height: height / scale };
}

const isPlacedByKiller = ({ kind }: Placement): boolean => kind === "snare" || kind === "lamp";

export class Scene {
  readonly land: Land;
  pings: (Sound & { age: number })[] = [];
  shake = 0;
  /** The last that was seen of each prop, by cell. */
  private readonly remembered = new Map<number, PropState>();
  private readonly stains: Point[] = [];
  private hatch?: Placement;
  private camera?: Point;
  private seconds = 0;

  constructor(
    private readonly room: FogRoom,
    readonly manifest: Manifest,
  ) {
    this.land = new Land(manifest.layout);
    prepareTerrain(this.land);
  }

  /** The player's own figure; the one it watches once it is out; for a spectator, the killer. */
  get viewer(): Figure | undefined {
    const own = this.room.mine("Figure");
    if (!own) return this.room.entities.Figure.find((figure) => figure.team === killers);
    return this.room.get("Figure", own.watching) ?? own;
  }

  stateOf({ spot }: Placement): PropState {
    return this.remembered.get(keyOf(spot)) ?? untouched;
  }

  hear(sound: Sound): void {
    if (pingColours[sound.noise]) this.pings.push({ ...sound, age: 0 });
    if (sound.noise === "wound" && this.stains.push(sound) > 60) this.stains.shift();
    const isNear = this.viewer && distance(this.viewer, sound) < 3;
    if (isNear && ["wound", "slam", "misfire", "snap"].includes(sound.noise)) this.shake = 0.35;
  }

  draw(pen: Pen, mist: Mist, dt: number): void {
    const { viewer, land } = this;
    if (!viewer) return;
    this.seconds += dt;
    this.remember();
    const { x, y } = this.bearerOf(viewer) ?? viewer;
    const frame = frameOn(pen, this.follow({ x, y }, dt), 28);
    const eye: Eye = {
      x,
      y,
      sight: viewer.sight || 17 - 1.5 * land.layout.mist,
      facing: viewer.team === killers ? viewer.facing : undefined,
    };
    drawGround(pen, frame, land);
    this.drawStains(pen);
    this.drawProps(pen, frame);
    drawWallsAndTrees(pen, frame, land);
    mist.draw(pen, frame, eye, realms[land.layout.realm].mist, land.layout.mist, land);
    this.drawTracks(pen);
    const rank = ({ hold, team }: Figure): number => (hold === "carried" ? 2 : 1 - team);
    for (const figure of [...this.room.entities.Figure].sort((a, b) => rank(a) - rank(b)))
      this.drawPerson(pen, frame, eye, figure);
    for (const prop of this.room.entities.Prop) this.drawPropSigns(pen, prop);
    this.drawPings(pen, frame, dt);
    this.drawBearings(pen, frame, viewer);
  }

  private bearerOf({ hold }: Figure): Figure | undefined {
    return this.room.entities.Figure.find(({ carrying }) => carrying && hold === "carried");
  }

  private follow(viewer: Point, dt: number): Point {
    const camera = (this.camera ??= { x: viewer.x, y: viewer.y });
    const share = 1 - Math.exp(-dt * 9);
    camera.x += (viewer.x - camera.x) * share;
    camera.y += (viewer.y - camera.y) * share;
    this.shake = wantsCalm() ? 0 : Math.max(this.shake - dt, 0);
    const jolt = (): number => (Math.random() - 0.5) * this.shake;
    return { x: camera.x + jolt(), y: camera.y + jolt() };
  }

  private remember(): void {
    for (const prop of this.room.entities.Prop) {
      const { kind, spot, status, progress, lit } = prop;
      if (!isPlacedByKiller(prop)) this.remembered.set(keyOf(spot), { status, progress, lit });
      if (kind === "hatch" && status !== 0) this.hatch = { kind, spot: { ...spot } };
    }
    for (const gate of this.land.placed("gate")) {
      const state = { ...this.stateOf(gate), status: Number(this.room.state.powered) };
      this.remembered.set(keyOf(gate.spot), state);
      if (state.progress === 100) this.land.open(gate);
    }
  }

  private drawStains(pen: Pen): void {
    this.stains.forEach(({ x, y }, i) => {
      for (let drop = 0; drop < 7; drop++) {
        const [dx, dy] = [scatter(i, drop) - 0.5, scatter(drop, i + 70) - 0.5];
        oval(pen, "#6d0d14b0", x + dx * 1.5, y + dy * 1.5, 0.05 + scatter(drop) * 0.16);
      }
    });
  }

  private drawProps(pen: Pen, frame: Frame): void {
    const placed = this.room.entities.Prop.filter(isPlacedByKiller);
    for (const prop of [...this.land.layout.placements, ...placed, this.hatch]) {
      if (!prop || distance(centreOf(prop.spot), frame) > Math.max(frame.width, frame.height) * 0.7)
        continue;
      at(pen, centreOf(prop.spot), (prop.spot.r * turn) / 4, () =>
        painters[prop.kind](pen, this.stateOf(prop), this.seconds + prop.spot.x),
      );
    }
  }

  private drawTracks(pen: Pen): void {
    for (const track of this.room.entities.Track)
      at(pen, track, track.heading, () => {
        pen.globalAlpha = Math.min(Math.max(1 - (this.room.tick - track.tick) / trackTicks, 0), 1);
        line(pen, "#ff6a3a", 0.11, -0.45, -0.13, -0.25, -0.14);
        line(pen, "#ff6a3a", 0.11, 0.2, 0.13, 0.4, 0.14);
      });
  }

  private drawPerson(pen: Pen, frame: Frame, eye: Eye, figure: Figure): void {
    if (figure.hold === "escaped" || figure.hold === "lost") return;
    const angle = Math.atan2(figure.y - eye.y, figure.x - eye.x);
    const gap = distance(eye, figure);
    const isOnlySensed = this.land.reach(eye, angle, rangeOf(eye, angle)) < gap - 0.3;
    const isKiller = figure.team === killers;
    const bearer = this.bearerOf(figure);
    at(pen, bearer ?? figure, bearer ? bearer.facing + 1.4 : figure.facing, () => {
      if (isOnlySensed) glow(pen, isKiller ? "#ff3030" : "#ffd24a", 1.7, 0.7);
      if (isKiller && figure.stance === "upright") glow(pen, "#e01818", 4.5, 0.5, 0.5);
      if (figure.item === "torch" && figure.status === "primary")
        glow(pen, "#fff2c0", this.land.reach(figure, figure.facing, 9) + 1, 0.9, 0.3);
      if (figure.item === "torch" && figure.status === "secondary") glow(pen, "#fff2c0", 9, 0.35);
      if (figure.stance === "listening") ring(pen, "#ffffff60", 0.06, 7 * (1 - (this.seconds % 1)));
      if (figure.hold === "snared") ring(pen, "#b9a27a", 0.1, 0.75);
      if (figure.vault > 0) pen.scale(1.2, 1.2);
      if (bearer) pen.translate(0, 0.4);
      if (isOnlySensed) pen.globalAlpha = 0.6;
      if (figure.stance === "veiled" || figure.hold === "hidden") pen.globalAlpha = 0.3;
      drawFigure(pen, figure, this.seconds + figure.number);
    });
    const card = this.room.entities.Card.find(({ number }) => number === figure.number);
    if (figure === this.viewer || bearer || !card) return;
    if (!isKiller) at(pen, figure, 0, () => label(pen, "#e8e4d8", card.name, -1.15));
    const isInNeed = figure.hold !== "free" || figure.health === "dying";
    if (isKiller || isInNeed || figure.team !== this.viewer?.team)
      this.pointAt(pen, frame, figure, isKiller || isInNeed ? "#ff4b4b" : "#ffd24a");
  }

  private drawPropSigns(pen: Pen, { kind, spot, status, progress, timer_s }: Prop): void {
    at(pen, centreOf(spot), 0, () => {
      if (progress > 0 && progress < 100) {
        ring(pen, "#0008", 0.16, 1.15);
        ring(pen, status < 0 ? "#ff5a4a" : "#ffe08a", 0.1, 1.15, progress / 100);
      }
      if (timer_s > 0 && kind !== "crow") label(pen, "#ff8a80", `${timer_s}`, 0);
    });
  }

  private drawPings(pen: Pen, frame: Frame, dt: number): void {
    this.pings = this.pings.filter((ping) => (ping.age += dt) < pingSeconds);
    for (const ping of this.pings) {
      const colour = pingColours[ping.noise]!;
      pen.globalAlpha = (1 - ping.age / pingSeconds) ** 2;
      at(pen, ping, 0, () => {
        ring(pen, colour, 0.07, 0.5 + Math.sqrt(ping.age) * 1.4);
        const wing = Math.sin(ping.age * 25) * 0.3;
        if (ping.noise !== "caw") return;
        pen.translate(ping.age * 3, ping.age * -4);
        line(pen, "#08080c", 0.16, -0.55, wing, 0, 0, 0.55, wing);
      });
      this.pointAt(pen, frame, ping, colour);
    }
    pen.globalAlpha = 1;
  }

  /** Where to go next: free hooks with someone on the shoulder, and else the gates. */
  private drawBearings(pen: Pen, frame: Frame, viewer: Figure): void {
    const hooks = [...this.land.placed("hook"), ...this.land.placed("basement_hook")]
      .filter((hook) => this.stateOf(hook).status === 0)
      .map(({ spot }) => centreOf(spot))
      .sort((a, b) => distance(a, viewer) - distance(b, viewer));
    for (const hook of viewer.carrying ? hooks.slice(0, 2) : []) {
      at(pen, hook, 0, () => ring(pen, "#ff4b4b", 0.08, 1 + Math.sin(this.seconds * 5) * 0.1));
      this.pointAt(pen, frame, hook, "#ff4b4b");
    }
    for (const { spot } of this.room.state.powered ? this.land.placed("gate") : [])
      this.pointAt(pen, frame, centreOf(spot), "#7dff9a");
  }

  /** An arrow towards a place that is off the screen. */
  private pointAt(pen: Pen, frame: Frame, place: Point, colour: string): void {
    const [dx, dy] = [place.x - frame.x, place.y - frame.y];
    if (Math.abs(dx) < frame.width / 2 && Math.abs(dy) < frame.height / 2) return;
    at(pen, frame, Math.atan2(dy, dx), () => {
      const x = Math.min(frame.width, frame.height) * 0.36;
      line(pen, colour, 0.14, x - 0.3, -0.32, x, 0, x - 0.3, 0.32);
    });
  }

  drawMinimap(pen: Pen): void {
    const side = sideCells * cellMetres;
    frameOn(pen, { x: side / 2, y: side / 2 }, side - 6);
    pen.clearRect(0, 0, side, side);
    pen.fillStyle = "#8f9bab55";
    for (let y = 2; y < sideCells - 2; y++)
      for (let x = 2; x < sideCells - 2; x++)
        if (this.land.at(x, y) === "#")
          pen.fillRect(x * cellMetres, y * cellMetres, cellMetres, cellMetres);
    const dot = (place: Point, colour: string, radius: number): void =>
      oval(pen, colour, place.x, place.y, radius);
    for (const { spot } of this.land.placed("gate"))
      dot(centreOf(spot), this.room.state.powered ? "#7dff9a" : "#3f7050", 3);
    for (const generator of this.land.placed("generator"))
      at(pen, centreOf(generator.spot), 0, () => {
        const { progress } = this.stateOf(generator);
        ring(pen, "#b8843a", 0.9, 2.2);
        if (progress > 0) ring(pen, "#fff0b8", 2.4, 1.3, progress / 100);
      });
    for (const prop of this.room.entities.Prop.filter(isPlacedByKiller))
      dot(centreOf(prop.spot), "#58f0d0", 1.1);
    if (this.hatch) dot(centreOf(this.hatch.spot), "#7fb8ff", 2);
    for (const ping of this.pings)
      at(pen, ping, 0, () => ring(pen, pingColours[ping.noise]!, 0.6, 1 + ping.age * 2));
    for (const figure of this.room.entities.Figure) {
      const colour = figure.team === killers || figure.hold === "hooked" ? "#ff4b4b" : "#ffd24a";
      dot(figure, figure === this.viewer ? "#fff" : colour, 1.8);
    }
  }
}
