// Choosing a load-out. The server's copy is the one on show, and the last of each side is kept.
import { byId, element, showIfChanged, showText } from "roomtick/kit";
import { addons, characters, items, killers, offerings, perks, skins, type Entry } from "./content";
import type { Loadout, Member } from "./fog.generated";
import type { FogRoom } from "./scene";

const storageKey = (team: number): string => `fog load-out ${team}`;

const explain = ({ name, text }: Entry): void => showText("about", `${name}: ${text}`);

/** Past `most`, the oldest choice gives way. */
function toggled<Id>(chosen: Id[], id: Id, most: number): Id[] {
  if (chosen.includes(id)) return chosen.filter((other) => other !== id);
  return [...chosen, id].slice(-most);
}

export class Wardrobe {
  private team = -1;
  /** What was last asked for, so that quick clicks build on each other. */
  private asked?: Loadout;

  constructor(private readonly room: FogRoom) {
    room.onRefusal(() => (this.asked = undefined));
  }

  update(member: Member, isLocked: boolean): void {
    if (member.team !== this.team && !isLocked) this.restore(member.team);
    byId("loadout", HTMLFieldSetElement).disabled = isLocked;
    showIfChanged(byId("loadout"), [member.team, member.loadout], () => this.build(member));
  }

  private restore(team: number): void {
    this.team = team;
    this.asked = undefined;
    try {
      const kept = localStorage.getItem(storageKey(team));
      if (kept) this.room.send("Choose", { loadout: JSON.parse(kept) as Loadout });
    } catch {
      // There is no storage, or the load-out is of other content. The server has dealt one.
    }
  }

  private choose(member: Member, change: (loadout: Loadout) => Partial<Loadout>): void {
    const before = this.asked ?? member.loadout;
    this.asked = structuredClone({ ...before, ...change(before) });
    this.room.send("Choose", { loadout: this.asked });
    try {
      localStorage.setItem(storageKey(member.team), JSON.stringify(this.asked));
    } catch {
      // It then lasts as long as the seat.
    }
  }

  private build(member: Member): Node[] {
    const { loadout, team } = member;
    const chip = (key: string, isOn: boolean, change: (from: Loadout) => Partial<Loadout>) => {
      const button = element("button", "chip");
      button.name = key;
      button.ariaPressed = `${isOn}`;
      button.onclick = () => this.choose(member, change);
      // The buttons are made anew at each change, and the keyboard must keep its place.
      if (document.activeElement?.getAttribute("name") === key)
        queueMicrotask(() => button.focus());
      return button;
    };
    const row = <Id extends string>(
      title: string,
      table: Record<Id, Entry>,
      chosen: Id[],
      change: (from: Loadout, id: Id) => Partial<Loadout>,
    ): Node => {
      const entries = (Object.entries(table) as [Id, Entry][]).filter(
        ([, entry]) => (entry.team ?? team) === team,
      );
      const chips = entries.map(([id, entry]) => {
        const button = chip(`${title} ${id}`, chosen.includes(id), (from) => change(from, id));
        button.textContent = entry.name;
        button.onpointerenter = button.onfocus = () => explain(entry);
        return button;
      });
      return element("div", "row", ...(chips.length ? [element("h3", "", title), ...chips] : []));
    };
    const swatches = (part: "head" | "body" | "item", title: string): Node => {
      const chips = skins[team]![part].map((colour, index) => {
        const button = chip(`${part} ${index}`, loadout.skin[part] === index, ({ skin }) => ({
          skin: { ...skin, [part]: index },
        }));
        button.classList.add("swatch");
        button.style.background = colour;
        button.ariaLabel = `${title} ${index + 1}`;
        return button;
      });
      return element("span", "part", element("h3", "", title), ...chips);
    };
    const third = swatches("item", team === killers ? "Blade" : "Legs");
    if (!byId("loadout").matches(":hover, :focus-within")) explain(characters[loadout.character]);
    return [
      row("Character", characters, [loadout.character], (_, character) => ({ character })),
      element("div", "row", swatches("head", "Head"), swatches("body", "Coat"), third),
      row("Item", items, [loadout.item], (_, item) => ({ item })),
      row("Two add-ons", addons, loadout.addons, (from, id) => ({
        addons: toggled(from.addons, id, 2),
      })),
      row("Four perks", perks, loadout.perks, (from, id) => ({
        perks: toggled(from.perks, id, 4),
      })),
      row("Offering", offerings, [loadout.offering], (_, offering) => ({ offering })),
    ];
  }
}
