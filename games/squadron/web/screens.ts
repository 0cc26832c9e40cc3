// What is written over the field: the hangar before and after a flight, and the score during it.
import type { Room } from "roomtick";
import { byId, element } from "roomtick/kit";
import { colourOf } from "./craft";
import type { Pilot, Squadron } from "./squadron.generated";

export type Flight = Room<typeof Squadron>;

const seats = 4;

export const isUnderWay = ({ state }: Flight): boolean =>
  state.phase === "boarding" || state.phase === "flying";

function rowOf(pilot: Pilot, note: string, className = ""): HTMLElement {
  const parts = [element("bdi", {}, pilot.name), element("span", {}, note)];
  const row = element("li", { className }, ...parts);
  row.style.setProperty("--colour", colourOf(pilot.owner));
  return row;
}

function showHangar(room: Flight, pilots: Pilot[]): void {
  const { phase, score, progress } = room.state;
  const isGathering = phase === "gathering";
  const ending = phase === "won" ? "You got through" : `Lost at ${progress}%`;
  const note = (pilot: Pilot): string =>
    isGathering ? (pilot.owner === room.seat ? "you" : "") : pilot.score.toLocaleString();
  const vacant = Array.from({ length: isGathering ? seats - pilots.length : 0 }, () =>
    element("li", { className: "vacant" }, "Free seat"),
  );
  byId("headline").textContent = isGathering ? "Waiting room" : ending;
  byId("invite").textContent = room.code;
  byId("invitation").hidden = !isGathering;
  byId("total").hidden = isGathering;
  byId("total").textContent = score.toLocaleString();
  byId("pilots").replaceChildren(...pilots.map((pilot) => rowOf(pilot, note(pilot))), ...vacant);
  byId("start").textContent = isGathering ? "Start" : "Fly again";
  byId("start").hidden = !room.mine("Pilot");
}

function showFlight(room: Flight, pilots: Pilot[]): void {
  const flies = (pilot: Pilot): boolean =>
    room.entities.Ship.some((ship) => ship.owner === pilot.owner);
  const isDown = room.mine("Pilot") && !room.mine("Ship") && room.entities.Ship.length > 0;
  byId("score").textContent = room.state.score.toLocaleString();
  byId("progress", HTMLProgressElement).value = room.state.progress;
  byId("wing").replaceChildren(
    ...pilots.map((pilot) => rowOf(pilot, `${pilot.score}`, flies(pilot) ? "" : "down")),
  );
  byId("banner").textContent =
    room.state.phase === "boarding" ? "Get ready" : isDown ? "Shot down. The others fly on." : "";
}

/** Without a room, the menu. */
export function showScreen(room: Flight | undefined): void {
  const screen = !room ? "menu" : isUnderWay(room) ? "flight" : "hangar";
  document.body.dataset.screen = screen;
  if (!room) return;
  const pilots = [...room.entities.Pilot].sort((a, b) => a.owner - b.owner);
  if (screen === "flight") showFlight(room, pilots);
  else showHangar(room, pilots);
}
