// What is written over a match: the survivors' cards, the objective, prompts and progress.
import { byId, element, showIfChanged, showText } from "roomtick/kit";
import { characters, deeds, items, killers, perks } from "./content";
import type { Card, Figure, Noise, Prompts, State } from "./fog.generated";
import type { FogRoom, Scene } from "./scene";
import { play } from "./sounds";

const checkTicks = 50;
const keyNames = { use: "E", act: "Space", primary: "F", secondary: "Q" };
const holds: Partial<Record<Figure["hold"], string>> = {
  snared: "Caught in a snare",
  stunned: "Stunned",
  hooked: "Hooked: wait for a rescue",
  carried: "Struggling free",
  escaped: "You escaped. Watching the others",
  lost: "The fog took you. Watching the others",
};
const news: Partial<Record<Noise, string>> = {
  curse: "A curse is broken",
  gate: "A gate is open",
  death: "The fog takes one",
  escape: "One has escaped",
};

/** A line that fades by itself. */
export function announce(text: string, detail = ""): void {
  byId("banner").replaceChildren(element("div", "", element("b", "", text), detail));
}

export function announceSound(noise: Noise): void {
  if (news[noise]) announce(news[noise]);
}

function objectiveOf({ generators_left: left, powered, collapse_s }: State, team: number): string {
  const clock = `${Math.floor(collapse_s / 60)}:${`${collapse_s % 60}`.padStart(2, "0")}`;
  if (collapse_s >= 0) return `The fog closes in ${clock}`;
  if (powered) return team === killers ? "Guard the gates" : "Open a gate";
  const generators = `${left} generator${left === 1 ? "" : "s"}`;
  return team === killers ? `${generators} from their escape` : `Repair ${generators}`;
}

function buildCard(card: Card, own: Figure | undefined, isObsession: boolean): Node {
  const health = own?.team === card.team ? card.health : "";
  const status = card.fate === "inside" ? health : card.fate;
  const detail = card.fate === "hooked" ? `hooked · ${card.stage_s} s` : status;
  const stages = "◆".repeat(card.stage) + "◇".repeat(3 - card.stage);
  return element(
    "li",
    `${status} ${card.number === own?.number ? "own" : ""}`,
    element("span", "", card.name),
    element("i", "", stages),
    element("small", "", [detail, isObsession ? "obsession" : ""].filter(Boolean).join(" · ")),
  );
}

export class Hud {
  private check = 0;

  constructor(private readonly room: FogRoom) {
    room.onState((state, fields) => {
      if (fields.includes("powered") && state.powered) announce("The gates have power");
    });
  }

  update(scene: Scene): void {
    const { room } = this;
    const own = room.mine("Figure");
    const { obsession } = scene.manifest;
    const cards = room.entities.Card.filter(({ number }) => number > 0);
    cards.sort((a, b) => a.number - b.number);
    showIfChanged(byId("cards"), [cards, obsession, own?.id], () =>
      cards.map((card) => buildCard(card, own, card.number === obsession)),
    );
    showText("objective", objectiveOf(room.state, own?.team ?? killers));
    byId("objective").classList.toggle("is-urgent", room.state.collapse_s >= 0);
    if (!own) return;
    this.showPrompts(own);
    this.showDeed(own);
    this.showCheck(own);
    this.showKit(own);
  }

  private showPrompts(own: Figure): void {
    for (const [button, key] of Object.entries(keyNames) as [keyof Prompts, string][])
      showIfChanged(byId(button), own.prompts[button], (deed) =>
        deed === "none" ? [] : [element("kbd", "", key), deeds[deed]],
      );
  }

  private showDeed(own: Figure): void {
    const isStruggle = own.hold === "carried" || own.carrying;
    const isDown = own.health === "dying" && own.hold === "free";
    const plight = own.carrying ? "Find a hook" : isDown ? "Dying: crawl to help" : holds[own.hold];
    showText("deed", deeds[own.deed] || (plight ?? ""));
    byId("leave").hidden = own.hold !== "escaped" && own.hold !== "lost";
    const bar = byId("progress");
    bar.hidden = own.deed === "none" && !isStruggle;
    bar.style.setProperty("--share", `${own.progress}%`);
    bar.classList.toggle("is-urgent", own.deed === "none");
  }

  /** The needle stops at a tap, without waiting for the server's word. */
  private showCheck(own: Figure): void {
    const dial = byId("check");
    if (own.check > 0 && this.check === 0) play("check");
    if (own.check > 0 && own.acting) dial.classList.add("is-tapped");
    if (own.check === 0) dial.classList.remove("is-tapped");
    if (!dial.classList.contains("is-tapped"))
      dial.style.setProperty("--turn", `${1 - own.check / checkTicks}turn`);
    dial.hidden = own.check === 0;
    this.check = own.check;
  }

  private showKit(own: Figure): void {
    const isKiller = own.team === killers;
    const entry = isKiller ? characters[own.character] : items[own.item];
    const seconds = Math.ceil(isKiller ? own.cooldown_s : own.charge_s);
    const taken = this.room.mine("Member")?.loadout.perks ?? [];
    showIfChanged(byId("kit"), [entry, seconds, taken], () => [
      element("b", "", entry.name, seconds ? ` · ${seconds} s` : ""),
      element("p", "", entry.text),
      element("small", "", taken.map((perk) => perks[perk].name).join(" · ")),
    ]);
  }
}
