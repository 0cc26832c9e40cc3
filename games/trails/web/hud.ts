// The words over the picture. A name only ever becomes a text node.
import { addLine, byId, element } from "roomtick/kit";
import { colourOf } from "./trail";
import type { Rider } from "./trails.generated";

const feedLines = 4;

type Words = (string | Node)[];

/** The rider's name in its colour. */
export function named(rider: Rider): HTMLElement {
  const name = element("bdi", {}, rider.name);
  name.style.setProperty("--colour", colourOf(rider.owner));
  return name;
}

/** Of an address, or of a wallet's player id. */
export const shortAddress = (id: string): string => `${id.slice(-66, -60)}…${id.slice(-4)}`;

export function announce(headline: string, seconds: number, ...words: Words): void {
  const notice = element("div", {}, element("b", {}, headline), element("p", {}, ...words));
  notice.style.setProperty("--time", `${seconds}s`);
  byId("banner").replaceChildren(notice);
}

export function report(...words: Words): void {
  addLine(byId("feed"), element("li", {}, ...words), feedLines);
}

export class Scoreboard {
  /** By rider. A row lasts as long as its rider, so that it slides to a new rank. */
  readonly #rows = new Map<number, HTMLElement>();

  show(riders: readonly Rider[], ownSeat: number, isRiding: (seat: number) => boolean): void {
    for (const [id, row] of this.#rows) {
      if (riders.some((rider) => rider.id === id)) continue;
      row.remove();
      this.#rows.delete(id);
    }
    const ranked = [...riders].sort((a, b) => b.score - a.score || a.owner - b.owner);
    ranked.forEach((rider, rank) => {
      const row = this.#rows.get(rider.id) ?? byId("scores").appendChild(element("li"));
      this.#rows.set(rider.id, row);
      row.style.setProperty("--rank", String(rank));
      row.style.setProperty("--colour", colourOf(rider.owner));
      row.classList.toggle("own", rider.owner === ownSeat);
      row.classList.toggle("crashed", !isRiding(rider.owner));
      const score = String(rider.score);
      const kind = element("small", {}, rider.robot ? "BOT" : "");
      row.replaceChildren(named(rider), kind, element("b", {}, score));
      if (rider.owner !== ownSeat) return;
      byId("score").textContent = score;
      byId("best").textContent = `best ${rider.best}`;
    });
  }
}
