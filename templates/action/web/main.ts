// The page sends input and draws.
import { byId, element, enter, fitCanvas, keys } from "roomtick/kit";
import { Mygame as game } from "./mygame.generated";

const arena = 600;
const canvas = fitCanvas(byId("arena", HTMLCanvasElement));
const pen = canvas.getContext("2d")!;
const colourOf = (seat: number): string => `hsl(${190 + seat * 137.5} 90% 65%)`;

const room = await enter(game);
byId("goal").textContent = `First to ${room.options.goal} gems wins.`;

let finger: PointerEvent | undefined;
canvas.onpointerdown = (event) => (finger = event);
canvas.onpointermove = (event) => (finger &&= event);
canvas.onpointerup = canvas.onpointerleave = () => (finger = undefined);

function direction(): { dx: number; dy: number } {
  const me = room.mine("Player");
  if (!finger || !me) return { dx: keys.x, dy: keys.y };
  const toward = (pixel: number, from: number): number =>
    Math.sign(Math.trunc(((pixel * arena) / canvas.clientWidth - from) / 24));
  return { dx: toward(finger.offsetX, me.x), dy: toward(finger.offsetY, me.y) };
}

function glow(colour: string): void {
  pen.fillStyle = pen.strokeStyle = pen.shadowColor = colour;
  pen.beginPath();
}

function draw(): void {
  pen.resetTransform();
  pen.scale(canvas.width / arena, canvas.height / arena);
  pen.clearRect(0, 0, arena, arena);
  Object.assign(pen, { shadowBlur: 18, lineWidth: 2, textAlign: "center", font: "13px system-ui" });
  for (const { x, y, id } of room.entities.Gem) {
    const width = 3 + 7 * Math.abs(Math.cos(room.tick / 12 + id));
    glow("#ffd75e");
    pen.moveTo(x, y - 13);
    pen.lineTo(x + width, y);
    pen.lineTo(x, y + 13);
    pen.lineTo(x - width, y);
    pen.fill();
  }
  // Yours is predicted, and the others are interpolated.
  for (const player of room.entities.Player) {
    const { x, y, vx, vy } = player;
    glow(colourOf(player.owner));
    pen.arc(x, y, 16, 0, 7);
    if (player.owner === room.seat) pen.fill();
    else pen.stroke();
    pen.fillText(player.name, x, y - 24);
    glow("white");
    for (const side of [-5, 5]) pen.arc(x + side + vx / 60, y - 2 + vy / 60, 3, 0, 7);
    pen.fill();
  }
}

room.onFrame(() => {
  room.input = direction();
  draw();
});

function showScores(): void {
  const ranked = [...room.entities.Player].sort((a, b) => b.score - a.score || a.owner - b.owner);
  const rows = ranked.map(({ name, score, owner }) => {
    const row = element("li", {}, name, element("b", {}, `${score}`));
    row.style.color = colourOf(owner);
    return row;
  });
  byId("scores").replaceChildren(...rows);
}
room.onSpawn("Player", showScores);
room.onDespawn("Player", showScores);
room.onChange("Player", (_, fields) => fields.includes("score") && showScores());

room.onMessage("Won", ({ name }) => {
  byId("banner").textContent = `${name} wins!`;
  byId("banner").animate({ opacity: [1, 1, 1, 0] }, 2500);
});
