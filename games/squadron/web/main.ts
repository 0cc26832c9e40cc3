// Squadron in the browser: from the menu into a room, through its flights, and back.
import type { JoinOptions, RoomtickError } from "roomtick";
import { attend, byId, enterAgain, fitCanvas, headline, leaderboardPanel } from "roomtick/kit";
import { onKey, pageServer, penOf, playerName, setPlayerName } from "roomtick/kit";
import { takeKeys, wantsCalm } from "roomtick/kit";
import { Blast } from "./blasts";
import { readControls } from "./controls";
import { drawBullet, drawEnemy, drawLaser, drawShip } from "./craft";
import { isUnderWay, showScreen, type Flight } from "./screens";
import { drawSky, field } from "./sky";
import { Squadron } from "./squadron.generated";
import { drawTerrain } from "./terrain";

const query = new URLSearchParams(location.search);
const board = leaderboardPanel(Squadron, "score", { title: "Best pilots", count: 3 });

let room: Flight | undefined;
let blasts: Blast[] = [];

// ---- A room ----

function sitIn(joined: Flight): void {
  const show = (): void => showScreen(room);
  const followPhase = (): void => {
    if (joined.state.phase === "boarding" && joined.mine("Pilot")) joined.send("Aboard", {});
    takeKeys();
  };
  room = joined;
  for (const type of ["Pilot", "Ship"] as const) {
    joined.onSpawn(type, show);
    joined.onDespawn(type, show);
  }
  joined.onChange("Pilot", show);
  joined.onState((_, fields) => {
    if (fields.includes("phase")) followPhase();
    show();
  });
  joined.onMessage("Explosion", (explosion) => {
    if (!document.hidden) blasts.push(new Blast(explosion));
  });
  joined.onMessage("Ranked", () => board.refresh());
  joined.onClose(() => room === joined && showScreen((room = undefined)));
  followPhase();
  show();
}

function start(): void {
  if (room?.mine("Pilot") && !isUnderWay(room)) room.send("Start", {});
}

function leave(): void {
  void room?.leave();
  showScreen((room = undefined));
}

function steer(): void {
  if (room?.mine("Pilot")) room.input = readControls();
}

// At once, so that a slow picture does not delay the ship.
for (const change of ["keydown", "keyup", "pointerdown", "pointermove", "pointerup"])
  addEventListener(change, steer);
byId("start").onclick = start;
byId("back").onclick = byId("quit").onclick = leave;
onKey("Enter", (event) => event.target === document.body && start());

// ---- The menu ----

const menu = byId("menu");
const nameField = byId("name", HTMLInputElement);

async function join(wish: JoinOptions<typeof Squadron>): Promise<void> {
  if (menu.ariaBusy === "true") return;
  menu.ariaBusy = "true";
  byId("fault").textContent = "";
  try {
    const seat = { name: playerName(), rules: "rules.wasm" };
    sitIn(attend(await pageServer().join(Squadron, { ...seat, ...wish })));
  } catch (error) {
    const { reason, message } = error as RoomtickError;
    const isUnknown = wish.code && reason === "unknown_room";
    byId("fault").textContent = `${isUnknown ? "Not found" : headline(reason)}: ${message}.`;
  }
  menu.ariaBusy = "false";
}

const options = query.has("sectors") ? { sectors: Number(query.get("sectors")) } : undefined;
nameField.value = playerName();
nameField.oninput = () => setPlayerName(nameField.value);
byId("find").onclick = () => join({ options });
byId("host").onclick = () => join({ options, private: true });
menu.onsubmit = (event) => {
  event.preventDefault();
  void join({ code: byId("code", HTMLInputElement).value });
};
byId("hangar").after(board.element);

// ---- Each frame ----

const pen = penOf(fitCanvas(byId("field", HTMLCanvasElement)), { alpha: false });
let lastSeconds = 0;

function drawFight({ entities }: Flight, seconds: number): void {
  const nameOf = (seat: number): string =>
    entities.Pilot.find((pilot) => pilot.owner === seat)?.name ?? "";
  for (const terrain of entities.Terrain) drawTerrain(pen, terrain, seconds);
  for (const enemy of entities.Enemy) drawEnemy(pen, enemy, seconds);
  for (const laser of entities.Laser) drawLaser(pen, laser);
  for (const ship of entities.Ship) drawShip(pen, ship, nameOf(ship.owner));
  for (const bullet of entities.Bullet) drawBullet(pen, bullet);
}

function frame(nowMs: number): void {
  requestAnimationFrame(frame);
  const seconds = nowMs / 1000;
  const shake = wantsCalm() ? 0 : Math.max(0, ...blasts.map((blast) => blast.shake));
  steer();
  room?.poll();
  pen.setTransform(pen.canvas.width / field.width, 0, 0, pen.canvas.height / field.height, 0, 0);
  drawSky(pen, wantsCalm() ? 0 : seconds);
  pen.translate(shake * Math.sin(seconds * 90), shake * Math.cos(seconds * 70));
  if (room) drawFight(room, seconds);
  for (const blast of blasts) blast.draw(pen, seconds - lastSeconds);
  blasts = blasts.filter((blast) => !blast.isOver);
  lastSeconds = seconds;
}

requestAnimationFrame(frame);

const earlier = await enterAgain(Squadron);
const code = query.get("code");
if (earlier) sitIn(earlier);
else if (code) await join({ code, spectate: query.has("spectate") });
