// Fog in the browser: the lobby, the countdown and the match, on one page that never reloads.
import { byId, fitCanvas, penOf, readyUp, takeKeys } from "roomtick/kit";
import { drawCamp } from "./camp";
import { killers, realms } from "./content";
import { Controls } from "./controls";
import { Fog } from "./fog.generated";
import { announce, announceSound, Hud } from "./hud";
import { centreOf, distance, type Point } from "./land";
import { LobbyScreen } from "./lobby";
import { Mist } from "./mist";
import { findRoom } from "./rooms";
import { Scene } from "./scene";
import { play } from "./sounds";

const maxDread = 8;

const canvas = fitCanvas(byId("scene", HTMLCanvasElement));
const pen = penOf(canvas, { alpha: false });
const minimap = penOf(fitCanvas(byId("minimap", HTMLCanvasElement)));
const mist = new Mist();
const page = document.body;

const room = await findRoom();
const lobby = readyUp(Fog, room);
const lobbyScreen = new LobbyScreen(room, lobby);
const controls = new Controls(room, canvas);
const hud = new Hud(room);
let scene: Scene | undefined;

page.classList.toggle("is-watching", !room.mine("Member"));
lobby.onBrief("Manifest", (manifest) => void (scene = new Scene(room, manifest)));
room.onSpawn("Chart", ({ layout }) => {
  scene = new Scene(room, { number: -1, obsession: 0, layout });
});
lobby.onStage((stage) => {
  if (stage !== "lobby") return;
  if (scene && room.state.verdict !== "undecided") lobbyScreen.showResult(scene.manifest.number);
  scene = undefined;
});
room.onRefusal((error) => announce("", error.message));

// ---- Sound ----

function playAt(cue: Parameters<typeof play>[0], place: Point, quietest: number, range: number) {
  const ear = scene?.viewer;
  if (!ear) return;
  const loudness = Math.max(1 - distance(ear, place) / range, quietest);
  if (loudness > 0) play(cue, loudness, Math.tanh((place.x - ear.x) / 12));
}

room.onMessage("Sound", (sound) => {
  scene?.hear(sound);
  announceSound(sound.noise);
  playAt(sound.noise, sound, 0.3, 30);
});

let beats = 0;
let chugs = 0;

/** The nearer the killer, the faster and louder the heart, and the redder the screen's edge. */
function pulse(dt: number): void {
  const dread = (room.mine("Figure")?.dread ?? 0) / maxDread;
  beats += dt * (0.8 + dread * 1.7);
  if (beats >= 1 && dread > 0) play("beat", 0.25 + dread * 0.75);
  beats %= 1;
  byId("dread").style.opacity = `${dread * (1 - beats * 0.55)}`;

  chugs += dt * 5;
  for (const { kind, spot, progress } of chugs >= 1 ? room.entities.Prop : [])
    if (kind === "generator" && progress > 0) playAt("chug", centreOf(spot), 0, 4 + progress / 12);
  chugs %= 1;
}

// ---- Each frame ----

function begin({ land }: Scene): void {
  const isKiller = room.mine("Figure")?.team === killers;
  page.classList.toggle("is-killer", isKiller);
  announce(realms[land.layout.realm].name, isKiller ? "Let none leave" : "Repair, and get out");
  play("start");
  takeKeys();
}

room.onFrame((dt) => {
  const match = lobby.stage === "playing" ? scene : undefined;
  const screen = match ? "match" : lobby.stage === "lobby" ? "lobby" : "countdown";
  if (match && page.dataset.screen !== screen) begin(match);
  if (page.dataset.screen !== screen) page.dataset.screen = screen;
  controls.update();
  if (match) {
    match.draw(pen, mist, dt);
    match.drawMinimap(minimap);
    hud.update(match);
    pulse(dt);
  } else {
    drawCamp(pen, mist, room);
    lobbyScreen.update(scene?.land.layout);
  }
});
