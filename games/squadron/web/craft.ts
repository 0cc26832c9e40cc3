// Ships, enemies and their shots. Each is drawn over the box in which it can be hit.
import type { Pen } from "roomtick/kit";
import { glow } from "./sky";
import type { Bullet, Enemy, Laser, Ship, Size } from "./squadron.generated";

type Parts = readonly (readonly [colour: string, outline: Path2D])[];

const seatColours = ["#4fe3ff", "#ffd24f", "#7dff8a", "#d59bff"];
export const colourOf = (seat: number): string => seatColours[seat] ?? "#ffffff";

const shots: Record<Size, { ticks: number; length: number; girth: number; colour: string }> = {
  small: { ticks: 0, length: 32, girth: 5, colour: "#7fd8ff" },
  medium: { ticks: 24, length: 64, girth: 8, colour: "#5dffb0" },
  large: { ticks: 60, length: 96, girth: 11, colour: "#ffe45d" },
  full: { ticks: 96, length: 128, girth: 14, colour: "#ffffff" },
};

function drawParts(pen: Pen, parts: Parts): void {
  for (const [colour, outline] of parts) {
    pen.fillStyle = colour;
    pen.fill(outline);
  }
}

const fins = new Path2D("M-2-4h12l22 16H8z M-2 36h12l22-16H8z");
const hull: Parts = [
  ["#66739c", new Path2D("M-2 10h10v12H-2z")],
  ["#eef3ff", new Path2D("M5 8l29-2 22 6 14 5-14 5-22 4-29-2z")],
  ["#9fabd0", new Path2D("M5 18l65-1-14 5-22 4-29-2z")],
  ["#173a78", new Path2D("M33 8l15 3 6 5H35z")],
];

function drawCharge(pen: Pen, ticks: number): void {
  const reached = Object.values(shots).filter((shot) => shot.ticks <= ticks);
  const { colour } = reached.at(-1)!;
  glow(pen, colour, 76, 16, 12 + ticks / 3 + Math.random() * 5);
  pen.fillStyle = "#ffffff30";
  pen.fillRect(-4, 46, 72, 7);
  pen.fillStyle = colour;
  pen.fillRect(-4, 46, (72 * ticks) / shots.full.ticks, 7);
  pen.fillStyle = "#060818";
  for (const shot of [shots.medium, shots.large])
    pen.fillRect(-5 + (72 * shot.ticks) / shots.full.ticks, 46, 2, 7);
}

export function drawShip(pen: Pen, ship: Ship, name: string): void {
  const colour = colourOf(ship.owner);
  pen.save();
  pen.translate(ship.x, ship.y);
  if (ship.charge_ticks > 4) drawCharge(pen, ship.charge_ticks);
  Object.assign(pen, { font: "600 19px system-ui, sans-serif", textAlign: "center" });
  pen.fillStyle = colour;
  pen.fillText(name, 32, -16);
  pen.translate(0, 16);
  pen.rotate(ship.dy * 0.1);
  glow(pen, colour, -4, 0, 34);
  pen.fillStyle = "#fff6d8";
  pen.fill(new Path2D(`M0-5L${-26 - ship.dx * 14 - Math.random() * 12} 0L0 5z`));
  pen.translate(0, -16);
  drawParts(pen, [[colour, fins], ...hull]);
  pen.restore();
}

const claw: Parts = [
  ["#8e1733", new Path2D("M-30-12l16-17 30 3 14 12-16 8-12-10z")],
  ["#ff4d5e", new Path2D("M-30-12l16-17 30 3-26 4z")],
];
const body: Parts = [
  ["#e02f49", new Path2D("M-20 0l10-16h22l10 9v14l-10 9h-22z")],
  ["#9c1a36", new Path2D("M-20 0h42v7l-10 9h-22z")],
  ["#ffe9a0", new Path2D("M-15 0l7-6 9 6-9 6z")],
];

export function drawEnemy(pen: Pen, enemy: Enemy, seconds: number): void {
  pen.save();
  pen.translate(enemy.x + 32, enemy.y + 32);
  glow(pen, "#ff3d6a", 22, 0, 30);
  for (const side of [1, -1]) {
    pen.save();
    pen.scale(1, side);
    pen.rotate(0.12 * Math.sin(seconds * 5 + enemy.y));
    drawParts(pen, claw);
    pen.restore();
  }
  drawParts(pen, body);
  pen.restore();
}

function oval(pen: Pen, colour: string, x: number, y: number, across: number, down: number): void {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.ellipse(x, y, across, down, 0, 0, 2 * Math.PI);
  pen.fill();
}

export function drawLaser(pen: Pen, laser: Laser): void {
  const { length, girth, colour } = shots[laser.size];
  const tint = laser.size === "full" ? colourOf(laser.owner) : colour;
  const [x, y] = [laser.x + length / 2, laser.y + 14];
  glow(pen, tint, x + length / 4, y, girth * 4.5);
  oval(pen, `${tint}40`, x - length / 2, y, length, girth * 0.7);
  oval(pen, tint, x, y, length / 2, girth);
  oval(pen, "#fff", x + length / 10, y, length / 2.6, girth * 0.55);
}

export function drawBullet(pen: Pen, bullet: Bullet): void {
  const [x, y] = [bullet.x + 7, bullet.y + 6];
  oval(pen, "#ff4d7a38", x - bullet.dx * 10, y - bullet.dy * 10, 13, 13);
  oval(pen, "#ff4d7a", x, y, 10, 10);
  oval(pen, "#fff0e0", x, y, 5.5, 5.5);
}
