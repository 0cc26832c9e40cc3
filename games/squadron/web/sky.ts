// What lies behind the fight: clouds of gas, a planet, and three depths of stars.
import { penOf, type Pen } from "roomtick/kit";

export const field = { width: 1920, height: 1080 };

/** A disc that fades to nothing. `colour` is #rrggbb. */
export function glow(pen: Pen, colour: string, x: number, y: number, radius: number): void {
  const fade = pen.createRadialGradient(x, y, 0, x, y, radius);
  fade.addColorStop(0, `${colour}d0`);
  fade.addColorStop(0.35, `${colour}60`);
  fade.addColorStop(1, `${colour}00`);
  pen.fillStyle = fade;
  pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
}

function paintPlanet(pen: Pen): void {
  const ring = (from: number): void => {
    for (const [radius, width] of [[330, 26], [372, 10]] as const) {
      Object.assign(pen, { strokeStyle: "#6f78c040", lineWidth: width });
      pen.beginPath();
      pen.ellipse(1480, 400, radius, radius / 5, -0.35, from, from + Math.PI);
      pen.stroke();
    }
  };
  ring(Math.PI);
  const light = pen.createRadialGradient(1390, 310, 10, 1450, 370, 240);
  light.addColorStop(0, "#4a4f9c");
  light.addColorStop(1, "#0b0c26");
  pen.fillStyle = light;
  pen.beginPath();
  pen.arc(1480, 400, 190, 0, 2 * Math.PI);
  pen.fill();
  ring(0);
}

function paintDistance(): HTMLCanvasElement {
  const pen = penOf(field, { alpha: false });
  pen.fillStyle = "#060818";
  pen.fillRect(0, 0, field.width, field.height);
  glow(pen, "#2a1458", 520, 820, 820);
  glow(pen, "#0c3358", 1250, 220, 900);
  glow(pen, "#3d1240", 1780, 900, 560);
  paintPlanet(pen);
  return pen.canvas;
}

const distance = paintDistance();
const stars = Array.from({ length: 210 }, (_, index) => ({
  x: Math.random() * field.width,
  y: Math.random() * field.height,
  nearness: index < 140 ? 1 : index < 195 ? 2 : 3,
}));

export function drawSky(pen: Pen, seconds: number): void {
  pen.drawImage(distance, 0, 0);
  for (const { x, y, nearness } of stars) {
    const flown = (field.width - x + seconds * 9 * nearness ** 3) % field.width;
    pen.fillStyle = nearness === 1 ? "#8f9bd880" : nearness === 2 ? "#b8c8ffb0" : "#cfe4ff70";
    pen.fillRect(field.width - flown, y, nearness === 3 ? 22 : nearness + 1, 2);
  }
}
