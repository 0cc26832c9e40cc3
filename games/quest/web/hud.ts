// What is written over the picture: health and gear, the log, and the list of worlds.
import type { RoomInfo, RoomtickError } from "roomtick";
import { addLine, byId, changeRoom, element, headline, pageServer, penOf } from "roomtick/kit";
import { Brush } from "./brush";
import { drawPerson, heroIn } from "./figures";
import { armors, weapons, type Gear } from "./kinds";
import type { Land, World } from "./land";
import { Quest, type Hero } from "./quest.generated";

const logLines = 7;

/** Strings become text, never markup. */
export function report(className: string, ...words: (Node | string)[]): void {
  addLine(byId("log"), element("li", className, ...words), logLines);
}

function showGear(id: string, kinds: Partial<Record<number, Gear>>, kind: number): void {
  const { name = "", level = 0 } = kinds[kind] ?? {};
  const pips = "●".repeat(level) + "○".repeat(Object.keys(kinds).length - level);
  byId(id).replaceChildren(element("span", {}, name), element("small", {}, pips));
}

export function showHero(hero: Hero): void {
  const hp = Math.max(hero.hp, 0);
  byId("own").textContent = hero.name;
  byId("kills").textContent = `${hero.kills} slain`;
  byId("health").textContent = `${hp} / ${hero.max_hp}`;
  byId("health").style.setProperty("--left", `${(100 * hp) / hero.max_hp}%`);
  showGear("weapon", weapons, hero.weapon);
  showGear("armor", armors, hero.armor);
  document.body.classList.toggle("is-weak", hp > 0 && hp < hero.max_hp / 4);

  const brush = new Brush(penOf(byId("portrait", HTMLCanvasElement)));
  brush.pen.setTransform(3, 0, 0, 3, 54, 128);
  brush.pen.clearRect(-50, -50, 100, 100);
  const pose = { seconds: 0, stride: 0, swing: 0 };
  drawPerson(brush, heroIn(hero.armor, hero.weapon, hero.owner), pose);
}

export function showPlace({ at }: Hero, { chart }: Land): void {
  byId("map").style.setProperty("--aspect", `${chart.width / chart.height}`);
  byId("here").style.left = `${(100 * (at.x + 0.5)) / chart.width}%`;
  byId("here").style.top = `${(100 * (at.y + 0.5)) / chart.height}%`;
}

/** Keeps the list of worlds and their populations up to date. */
export function offerWorlds(world: World): void {
  const rows = new Map<number, HTMLButtonElement>();
  const go = (wish: { room: number } | { create: "always" }): void =>
    void changeRoom(Quest, world, wish).catch(({ reason }: RoomtickError) =>
      report("news", headline(reason)),
    );

  function show(worlds: readonly RoomInfo<typeof Quest>[]): void {
    const everywhere = worlds.reduce((sum, { state }) => sum + state.population, 0);
    const here = world.state.population;
    byId("population").textContent = `Worlds: ${here} here · ${everywhere} in all`;
    for (const [id, row] of rows) {
      if (worlds.some((other) => other.id === id)) continue;
      row.remove();
      rows.delete(id);
    }
    for (const { id, code, open, seats, state } of worlds) {
      const row = rows.get(id) ?? element("button", { onclick: () => go({ room: id }) });
      if (!rows.has(id)) byId("found").before(row);
      rows.set(id, row);
      row.textContent = `World ${code} · ${state.population} of ${seats}`;
      row.ariaCurrent = String(id === world.id);
      row.disabled = !open || id === world.id;
    }
  }

  let latest: readonly RoomInfo<typeof Quest>[] = [];
  const showFault = ({ reason }: RoomtickError): void =>
    void (byId("population").textContent = headline(reason));
  pageServer().rooms(Quest, (worlds) => show((latest = worlds)), showFault);
  world.onState(() => show(latest));
  // Or Space and Enter would go on working the list. A click by key has no `detail`.
  byId("population").onclick = ({ detail }) => void (detail > 0 && byId("population").blur());
  byId("found").onclick = () => go({ create: "always" });
}
