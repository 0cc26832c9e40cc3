/** What is drawn flat over the picture: the crosshair, and marks on ships and bases. */
import { fitCanvas, penOf, type Pen } from "roomtick/kit";
import * as THREE from "three";
import { COLOURS, FULL, SHOT_SPEED, sideOf, type Match } from "./match";
import type { Ship } from "./orbit.generated";
import { facingOf } from "./space";

const AIMING_RANGE = 7000;
const NAMING_RANGE = 3500;
const HIT_MARK_S = 0.25;

/** In CSS pixels from the middle of the screen. */
interface Spot {
  x: number;
  y: number;
  distance: number;
  inView: boolean;
}

export class Markers {
  private readonly pen: Pen;
  private hitMarkS = 0;

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly room: Match,
    private readonly camera: THREE.PerspectiveCamera,
  ) {
    this.pen = penOf(fitCanvas(canvas));
    room.onMessage("Hit", (hit) => {
      if (hit.shooter === room.mine("Ship")?.id) this.hitMarkS = HIT_MARK_S;
    });
  }

  draw(dt: number, subject: Ship | undefined): void {
    const { pen, canvas } = this;
    const scale = canvas.width / innerWidth;
    pen.resetTransform();
    pen.clearRect(0, 0, canvas.width, canvas.height);
    pen.setTransform(scale, 0, 0, scale, canvas.width / 2, canvas.height / 2);
    pen.font = "11px system-ui, sans-serif";
    pen.textAlign = "center";
    pen.lineWidth = 1.5;
    this.hitMarkS -= dt;
    if (!subject?.alive) return;

    const isEnemy = (team: number): boolean => team < 0 || team !== subject.team;
    const others = this.room.entities.Ship.filter((ship) => ship.alive && ship !== subject);
    const nose = new THREE.Vector3(0, 0, -1).applyQuaternion(facingOf(subject));
    const enemies = others.filter((ship) => isEnemy(ship.team));
    const target = this.chooseTarget(subject, nose, enemies);
    for (const base of this.room.entities.Base)
      if (base.team >= 0 && base.health > 0) {
        const spot = this.locate({ ...base.at, y: base.at.y + base.radius * 1.2 });
        this.use(COLOURS[sideOf(base.team, false)], 0.9);
        const order = isEnemy(base.team) ? "ATTACK" : "DEFEND";
        if (spot.inView) pen.fillText(order, spot.x, spot.y);
        else if (isEnemy(base.team)) this.pointAt(spot, "BASE");
      }
    for (const ship of others) this.markShip(ship, isEnemy(ship.team), ship === target);

    const range = target ? this.locate(target.at).distance : 3000;
    if (target) this.markLead(subject, target);
    this.drawCrosshair(this.locate(nose.multiplyScalar(Math.max(range, 1500)).add(subject.at)));
  }

  /** The enemy in range that is nearest to the nose. */
  private chooseTarget(own: Ship, nose: THREE.Vector3, enemies: Ship[]): Ship | undefined {
    let best: Ship | undefined;
    let least = 0.5;
    for (const ship of enemies) {
      const offset = new THREE.Vector3().subVectors(ship.at, own.at);
      if (offset.length() < AIMING_RANGE && offset.angleTo(nose) < least) {
        least = offset.angleTo(nose);
        best = ship;
      }
    }
    return best;
  }

  private get focalPixels(): number {
    return innerHeight / 2 / Math.tan(THREE.MathUtils.degToRad(this.camera.fov / 2));
  }

  private locate(at: THREE.Vector3Like): Spot {
    const seen = new THREE.Vector3().copy(at).applyMatrix4(this.camera.matrixWorldInverse);
    const scale = this.focalPixels / Math.max(Math.abs(seen.z), 1);
    const x = seen.x * scale;
    const y = -seen.y * scale;
    const inView = seen.z < 0 && Math.abs(x) < innerWidth / 2 && Math.abs(y) < innerHeight / 2;
    return { x, y, distance: seen.length(), inView };
  }

  private use(colour: string, alpha: number): void {
    this.pen.strokeStyle = this.pen.fillStyle = colour;
    this.pen.globalAlpha = alpha;
  }

  /** Draws a path once in each of four directions about a spot. */
  private fourWays(spot: Spot, path: [number, number][]): void {
    this.pen.beginPath();
    for (let turn = 0; turn < 4; turn++) {
      path.forEach(([x, y], i) => this.pen[i ? "lineTo" : "moveTo"](spot.x + x, spot.y + y));
      path = path.map(([x, y]) => [-y, x]);
    }
    this.pen.stroke();
  }

  /** An arrow on a ring about the middle shows which way to turn. */
  private pointAt(spot: Spot, label = ""): void {
    const { pen } = this;
    const ring = 0.33 * Math.min(innerWidth, innerHeight);
    const angle = Math.atan2(spot.y, spot.x);
    pen.fillText(label, (ring - 20) * Math.cos(angle), (ring - 12) * Math.sin(angle) + 4);
    pen.save();
    pen.rotate(angle);
    pen.beginPath();
    pen.moveTo(ring, -6);
    pen.lineTo(ring + 9, 0);
    pen.lineTo(ring, 6);
    pen.fill();
    pen.restore();
  }

  private markShip(ship: Ship, isEnemy: boolean, isTarget: boolean): void {
    const spot = this.locate(ship.at);
    const isNear = spot.distance < NAMING_RANGE;
    this.use(COLOURS[sideOf(ship.team, false)], isTarget || isNear ? 0.95 : 0.55);
    if (!spot.inView) {
      if (isEnemy) this.pointAt(spot);
      return;
    }
    const half = THREE.MathUtils.clamp((110 * this.focalPixels) / spot.distance, 9, 70);
    if (isEnemy) this.fourWays(spot, [[half * 0.5, half], [half, half], [half, half * 0.5]]);
    else this.pen.fillText("▾", spot.x, spot.y - half + 5);
    if (isTarget || isNear) {
      const job = ship.away ? "autopilot" : ship.role === "pilot" ? "" : ship.role;
      this.pen.fillText(job ? `${ship.name} · ${job}` : ship.name, spot.x, spot.y - half - 6);
    }
    if (isTarget) {
      this.drawBar(spot.x, spot.y + half + 5, "#8fb4ff", ship.shields / FULL.shields);
      this.drawBar(spot.x, spot.y + half + 10, "#7dffb2", ship.hull / FULL.hull);
    }
  }

  private drawBar(x: number, y: number, colour: string, part: number): void {
    this.use(colour, 0.25);
    this.pen.fillRect(x - 18, y, 36, 3);
    this.use(colour, 1);
    this.pen.fillRect(x - 18, y, 36 * part, 3);
  }

  /** Where to put the crosshair, for a shot to meet the target. */
  private markLead(own: Ship, target: Ship): void {
    const flightS = new THREE.Vector3().subVectors(target.at, own.at).length() / SHOT_SPEED;
    const drift = new THREE.Vector3().subVectors(target.velocity, own.velocity);
    const spot = this.locate(drift.multiplyScalar(flightS).add(target.at));
    if (!spot.inView) return;
    this.use("#ffe27a", 1);
    this.fourWays(spot, [[0, 6], [6, 0]]);
  }

  private drawCrosshair(spot: Spot): void {
    this.use("#ffffff", 0.85);
    this.fourWays(spot, [[9, 0], [17, 0]]);
    this.pen.fillRect(spot.x - 1, spot.y - 1, 2, 2);
    if (this.hitMarkS <= 0) return;
    this.use("#ffe27a", this.hitMarkS / HIT_MARK_S);
    this.fourWays(spot, [[8, 8], [17, 17]]);
  }
}
