// Quest in the browser: joins a world, brings the hero in, and tells what becomes of them.
import { byId, element, enter, fitCanvas, onKey, takeKeys } from "roomtick/kit";
import { playerName, setPlayerName } from "roomtick/kit";
import { offerWorlds, report, showHero, showPlace } from "./hud";
import { boss, nameOf } from "./kinds";
import { Land } from "./land";
import { Orders } from "./orders";
import { Quest, type Hero } from "./quest.generated";
import { Scene } from "./scene";
import { paintOverview } from "./terrain";

const world = await enter(Quest);
const land = await Land.of(world);
const canvas = fitCanvas(byId("scene", HTMLCanvasElement));
const scene = new Scene(canvas, world, land);
const orders = new Orders(canvas, world, land, scene);

paintOverview(byId("overview", HTMLCanvasElement), land);
offerWorlds(world);
// New rules may bring a new map. The seat outlasts the page.
world.onReload(() => location.reload());
world.onFrame((seconds) => {
  orders.advance(seconds);
  scene.draw(seconds);
});

// ---- The hero ----

const nameField = byId("name", HTMLInputElement);
nameField.value = playerName();
byId("gate").onsubmit = (event) => {
  event.preventDefault();
  setPlayerName(nameField.value);
  if (world.status !== "closed") world.send("Enter", { name: nameField.value.trim() });
};

function showLife({ life }: Hero): void {
  document.body.dataset.life = life;
  byId("headline").textContent = life === "dead" ? "You have fallen" : "Quest";
  byId("play").textContent = life === "dead" ? "Rise again" : "Play";
  if (life === "alive") takeKeys();
  else byId("play").focus();
}

function showChanges(hero: Hero, fields: (keyof Hero)[]): void {
  if (hero.owner !== world.seat) return;
  showHero(hero);
  showPlace(hero, land);
  if (fields.includes("life")) return showLife(hero);
  if (hero.life !== "alive") return;
  for (const gear of ["weapon", "armor"] as const)
    if (fields.includes(gear)) report("loot", `You take up: ${nameOf(hero[gear])}`);
  if (fields.includes("fiery") && hero.fiery) report("loot", "You burn, and nothing can hurt you");
  if (fields.includes("checkpoint")) scene.float(hero.at, "Checkpoint", "#bfe9ff");
}

world.onSpawn("Hero", (hero) => showChanges(hero, ["life"]));
world.onChange("Hero", showChanges);
world.onMessage("Kill", ({ kind }) => {
  if (kind === boss) report("loot", "The warlord has fallen. The golden sword is yours to take!");
  else report("news", `Slain: ${nameOf(kind)}`);
});

// ---- Chat ----

const chatField = byId("say", HTMLInputElement);
onKey(["Enter", "KeyT"], (event) => {
  if (event.target !== document.body) return;
  event.preventDefault();
  chatField.focus();
});
chatField.onkeydown = ({ key }) => void (key === "Escape" && chatField.blur());
byId("chat").onsubmit = (event) => {
  event.preventDefault();
  const text = chatField.value.trim();
  if (text && world.status !== "closed") world.send("Chat", { text });
  chatField.value = "";
  chatField.blur();
};
world.onMessage("Said", ({ hero, text }) => {
  const speaker = scene.actors.get(hero);
  speaker?.say(text);
  report("said", element("bdi", {}, speaker?.name ?? "Someone"), " ", element("q", {}, text));
});
