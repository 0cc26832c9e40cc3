// Trails in the browser: joins a room, sends the player's turns and shows what happens.
import { enter, fitCanvas, leaderboardPanel, onKey, setPlayerName } from "roomtick/kit";
import { Camera, type Shot } from "./camera";
import { announce, find, named, report, Scoreboard } from "./hud";
import { penOf } from "./paint";
import { drawMinimap, Scene } from "./scene";
import { noTaps, sideTowards, tap, type Side } from "./steering";
import { bearingOf, cellsPerSecond, colourOf, placeOf, type Ride } from "./trail";
import { Trails, type Heading } from "./trails.generated";
import { Wreck, wreckSeconds } from "./wrecks";

const maxNameBytes = 24;

const room = await enter(Trails);
const size = room.options.size;
const canvas = find("scene", HTMLCanvasElement);
const minimap = penOf(find("minimap", HTMLCanvasElement));
const page = document.body.classList;
const wantsCalm = matchMedia("(prefers-reduced-motion: reduce)").matches;

fitCanvas(canvas);
fitCanvas(minimap.canvas);
page.toggle("is-watching", !room.mine("Rider"));
document.body.style.setProperty("--own", colourOf(room.seat));

// ---- Steering ----

let input = noTaps;
let isOverhead = page.toggle("is-overhead", wantsCalm);

/** `heading` is what a key means from overhead, and `side` what it means from behind the bike. */
function steer(side: Side | undefined, heading?: Heading): void {
  const bike = room.mine("Bike");
  if (!bike || room.status !== "playing") return;
  const turn = isOverhead && heading ? sideTowards(input, bike, heading) : side;
  if (!turn) return;
  room.input = input = tap(input, bike, turn);
  page.add("has-steered");
}

function changeCamera(): void {
  isOverhead = page.toggle("is-overhead");
  page.remove("has-steered");
}

onKey(["KeyA", "ArrowLeft"], () => steer("left", "west"));
onKey(["KeyD", "ArrowRight"], () => steer("right", "east"));
onKey(["KeyW", "ArrowUp"], () => steer(undefined, "north"));
onKey(["KeyS", "ArrowDown"], () => steer(undefined, "south"));
onKey(["KeyC"], changeCamera);
find("view", HTMLElement).onclick = changeCamera;
canvas.onpointerdown = (event) => {
  if (event.pointerType !== "mouse") steer(event.clientX < innerWidth / 2 ? "left" : "right");
};
// Taps from before a drop are not meant for where the bot has taken the bike since.
room.onStatus(() => (room.input = input = noTaps));

// ---- The name ----

const nameField = find("name", HTMLInputElement);
nameField.value = room.mine("Rider")?.name ?? "";
nameField.onkeydown = (event) => {
  if (event.key === "Enter") nameField.blur();
};
nameField.onchange = () => {
  const typed = nameField.value.trim();
  const { read } = new TextEncoder().encodeInto(typed, new Uint8Array(maxNameBytes));
  nameField.value = typed.slice(0, read) || (room.mine("Rider")?.name ?? "");
  setPlayerName(nameField.value);
  if (room.status !== "closed") room.send("Rename", { name: nameField.value });
};

// ---- Scores ----

const scoreboard = new Scoreboard();
let scoresAreStale = true;
const noteScores = (): void => void (scoresAreStale = true);
for (const type of ["Rider", "Bike"] as const) {
  room.onSpawn(type, noteScores);
  room.onDespawn(type, noteScores);
}
room.onChange("Rider", noteScores);

// ---- The leaderboard ----

const board = leaderboardPanel(Trails, "survival", { player: room.player, title: "Best rides" });
const boardButton = find("ranks", HTMLElement);

function showBoard(isShown: boolean): void {
  board.element.hidden = !isShown;
  boardButton.ariaExpanded = String(isShown);
}

document.body.append(board.element);
// A replay has no player, and no board.
boardButton.hidden = !room.player;
showBoard(!!room.player && matchMedia("(min-width: 900px) and (min-height: 680px)").matches);
boardButton.onclick = () => showBoard(!!board.element.hidden);
onKey(["KeyL"], () => boardButton.click());
room.onMessage("Ranked", () => board.refresh());

// ---- Crashes ----

const camera = new Camera({ x: size / 2, y: size / 2, bearing: 0, pitch: 1, distance: size });
let wrecks: Wreck[] = [];
/** By seat. The news of a crash comes just after its bike has gone. */
const lastRides = new Map<number, Ride>();

room.onDespawn("Bike", (bike) => lastRides.set(bike.owner, structuredClone(bike)));
room.onMessage("Crash", (crash) => {
  const rider = room.get("Rider", crash.rider);
  const into = room.get("Rider", crash.into);
  if (!rider) return;
  const ride = lastRides.get(rider.owner);
  lastRides.delete(rider.owner);
  if (ride && !document.hidden) {
    const wreck = new Wreck({ ...ride, odometer: crash.odometer });
    const cells = Math.hypot(wreck.place.x - camera.shot.x, wreck.place.y - camera.shot.y);
    wrecks.push(wreck);
    if (!wantsCalm) camera.shake += Math.max(30 - cells, 0);
  }

  const isOwn = rider.owner === room.seat;
  const obstacle = (): string | Node => {
    if (into === rider) return isOwn ? "your own trail" : "their own trail";
    return into ? named(into) : "the wall";
  };
  report(isOwn ? "You" : named(rider), " hit ", obstacle());
  if (isOwn) {
    announce("Crashed", 1.4, "into ", obstacle(), ` · score ${crash.score}`);
  } else if (into?.owner === room.seat && room.mine("Bike")) {
    announce("+10", 1, named(rider), " hit your trail");
  }
});

// ---- Each frame ----

/** Whom the camera is on: the player, or for a spectator the leader until that one crashes. */
let followedSeat = room.seat;

function bikeOf(seat: number): Ride | undefined {
  return room.entities.Bike.find((bike) => bike.owner === seat);
}

function moveCamera(dt: number): void {
  const wreck = wrecks.find(({ ride }) => ride.owner === followedSeat);
  if (!room.mine("Rider") && !wreck && !bikeOf(followedSeat)) {
    followedSeat = [...room.entities.Rider].sort((a, b) => b.score - a.score)[0]?.owner ?? -1;
  }
  camera.width = canvas.clientWidth || 1;
  camera.height = canvas.clientHeight || 1;
  const isUpright = camera.height > camera.width;
  const bike = bikeOf(followedSeat);
  const shot: Shot = { ...camera.shot, ...(bike ? placeOf(bike) : wreck?.place) };
  if (isOverhead) Object.assign(shot, { bearing: 0, pitch: 1.35, distance: 88 });
  else if (!bike) Object.assign(shot, { bearing: shot.bearing + 0.08, pitch: 0.7, distance: 60 });
  else if (isUpright) Object.assign(shot, { bearing: bearingOf(bike), pitch: 0.68, distance: 52 });
  else Object.assign(shot, { bearing: bearingOf(bike), pitch: 0.5, distance: 42 });
  camera.approach(shot, bike && bike.odometer > 0 ? 14 : 5, dt);
}

let shownCount = 0;

function countDown(bike: Ride | undefined): void {
  const count = bike ? Math.max(Math.ceil(-bike.odometer / cellsPerSecond), 0) : 0;
  if (bike && count !== shownCount) announce(count > 0 ? String(count) : "Go", count > 0 ? 1 : 0.6);
  shownCount = count;
}

const scene = new Scene(canvas, find("backdrop", HTMLCanvasElement));
const nameOf = (seat: number): string =>
  room.entities.Rider.find((rider) => rider.owner === seat)?.name ?? "";

room.onFrame((dt) => {
  for (const wreck of wrecks) wreck.seconds += dt;
  wrecks = wrecks.filter((wreck) => wreck.seconds < wreckSeconds);
  moveCamera(dt);
  const world = { size, bikes: room.entities.Bike, wrecks, own: room.mine("Bike"), nameOf };
  scene.draw(camera, world);
  drawMinimap(minimap, world);
  countDown(world.own);
  if (scoresAreStale) scoreboard.show(room.entities.Rider, room.seat, (seat) => !!bikeOf(seat));
  scoresAreStale = false;
});
