import { enter, playerName } from "roomtick/kit";
import { Cursors } from "./cursors.generated";
const canvas = document.querySelector("canvas")!;
const pen = Object.assign(canvas.getContext("2d")!, { font: "18px sans-serif" });
const room = await enter(Cursors);
const ink = (seat: number) => Object.assign(pen, { fillStyle: `hsl(${seat * 137} 90% 70%)` });
if (!room.mine("Cursor")) void room.spawn("Cursor", { name: playerName() });
if (room.isHost && !room.mine("Moth")) void room.spawn("Moth");
const pointer = { x: 256, y: 256 };
canvas.onpointermove = (event) => Object.assign(pointer, { x: event.offsetX, y: event.offsetY });
canvas.onclick = () => room.spawn("Pin", { ...pointer, by: room.seat });
room.onFrame((seconds) => {
  Object.assign(room.mine("Cursor") ?? {}, pointer); // assigning to a field replicates it
  const moth = room.mine("Moth"); // only the host has it
  if (moth) for (const to of ["x", "y"] as const) moth[to] += (pointer[to] - moth[to]) * seconds;
  pen.clearRect(0, 0, 512, 512);
  for (const { x, y, by } of room.entities.Pin) ink(by).fillText("●", x, y);
  for (const { x, y, owner } of room.entities.Moth) ink(owner).fillText("✦", x, y);
  for (const { x, y, owner, name } of room.entities.Cursor) ink(owner).fillText(`◤ ${name}`, x, y);
});
