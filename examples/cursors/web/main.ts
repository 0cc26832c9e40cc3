import { enter, playerName } from "roomtick/kit";
import { Cursors } from "./cursors.generated";

const canvas = document.querySelector("canvas")!, pen = canvas.getContext("2d")!;
const room = await enter(Cursors);
const me = room.mine("Cursor") ?? (await room.spawn("Cursor", { name: playerName() }));
const hue = (seat: number): number => (seat * 137) % 360;
canvas.onpointermove = ({ offsetX, offsetY }) => Object.assign(me, { x: offsetX, y: offsetY });
canvas.onclick = () => room.spawn("Pin", { x: me.x | 0, y: me.y | 0, hue: hue(room.seat) });
if (room.isHost && room.entities.Moth.length === 0) await room.spawn("Moth");
const draw = (text: string, { x, y }: { x: number; y: number }, hue: number): void =>
  Object.assign(pen, { font: "18px sans-serif", fillStyle: `hsl(${hue} 90% 70%)` }).fillText(text, x, y);
room.onFrame((seconds) => {
  const moth = room.mine("Moth"); // only the host has it, and assigning replicates
  if (moth) for (const axis of ["x", "y"] as const) moth[axis] += (me[axis] - moth[axis]) * seconds;
  pen.clearRect(0, 0, 512, 512);
  for (const pin of room.entities.Pin) draw("●", pin, pin.hue);
  for (const each of room.entities.Moth) draw("✦", each, 50);
  for (const each of room.entities.Cursor) draw(`◤ ${each.name}`, each, hue(each.owner));
});
