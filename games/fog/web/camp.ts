// The lobby's picture: survivors around a fire, and the killer at the edge of its light.
import { killers, realms, survivors } from "./content";
import { drawFigure, type Look } from "./figures";
import type { Member } from "./fog.generated";
import type { Point } from "./land";
import type { Mist } from "./mist";
import { at, glow, label, line, oval, scatter, turn, type Pen } from "./paint";
import { frameOn, type FogRoom } from "./scene";
import { drawSoil, drawTree } from "./terrain";

const origin = { x: 0, y: 0 };
const arrivalSeconds = 1.2;
const labelLetters = 12;
const arrivals = new WeakMap<Member, number>();

const around = (angle: number, metres: number): Point => ({
  x: Math.cos(angle) * metres,
  y: Math.sin(angle) * metres,
});

/** The list beside the fire has room for more. */
function shortened(name: string): string {
  const letters = [...name];
  return letters.length > labelLetters ? `${letters.slice(0, labelLetters - 1).join("")}…` : name;
}

function drawFire(pen: Pen, seconds: number): void {
  for (let i = 0; i < 11; i++)
    oval(pen, "#63666a", Math.cos((i / 11) * turn) * 0.8, Math.sin((i / 11) * turn) * 0.8, 0.19);
  for (let i = 0; i < 3; i++)
    at(pen, origin, i * 1.05, () => line(pen, "#24160d", 0.2, -0.5, 0, 0.5, 0));
  glow(pen, "#ff8a2a", 6, 0.55 + 0.04 * Math.sin(seconds * 9) + 0.03 * Math.sin(seconds * 23));
  for (let i = 0; i < 26; i++) {
    const age = (seconds * (0.6 + scatter(i)) + scatter(i, 1)) % 1;
    const isSpark = i % 3 === 0;
    const [spread, rise, size] = isSpark ? [age * 2, 2.4, 0.07] : [0.6, 0.7, 0.5];
    const place = { x: (scatter(i, 2) - 0.5) * spread, y: 0.2 - age * rise };
    at(pen, place, 0, () => glow(pen, i % 2 ? "#ffc24a" : "#ff6a1a", size, 1 - age));
  }
}

/** The other side's load-outs are hidden, so its members are only shapes. */
function lookOf(member: Member, isKnown: boolean): Look {
  if (isKnown) return { ...member.loadout, team: member.team };
  const character = member.team === killers ? "ferryman" : "tinker";
  return { team: member.team, character, skin: { head: 3, body: 1, item: 3 }, item: "none" };
}

export function drawCamp(pen: Pen, mist: Mist, room: FogRoom): void {
  const seconds = performance.now() / 1000;
  const frame = frameOn(pen, { x: 0, y: -0.7 }, 21);
  drawSoil(pen, frame, "woods");
  for (let i = 0; i < 22; i++) {
    const [angle, metres] = [(i / 22) * turn, 7 + scatter(i, 8) * 5];
    drawTree(pen, frame, around(angle, metres), i % 5, "woods");
  }
  mist.draw(pen, frame, { ...origin, sight: 7.5 }, realms.woods.mist, 3);
  drawFire(pen, seconds);

  const seated = room.entities.Member.filter(({ team }) => team === survivors);
  seated.sort((a, b) => a.owner - b.owner);
  for (const member of room.entities.Member) {
    if (!arrivals.has(member)) arrivals.set(member, seconds);
    const away = Math.max(1 - (seconds - arrivals.get(member)!) / arrivalSeconds, 0);
    const isKiller = member.team === killers;
    const isKnown = member.team === room.mine("Member")?.team;
    const angle = isKiller ? -turn / 4 : (seated.indexOf(member) * 0.18 - 0.02) * turn;
    const metres = (isKiller ? 3.9 : 2.5) + away * 3;
    const place = around(angle, metres);
    pen.globalAlpha = (1 - away) * (isKnown ? 1 : 0.35);
    at(pen, place, angle + turn / 2 + Math.sin(seconds * 0.7 + member.owner) * 0.12, () =>
      drawFigure(pen, { ...lookOf(member, isKnown), gait: away ? "walking" : "still" }, seconds),
    );
    pen.globalAlpha = 1 - away;
    const colour = member.owner === room.seat ? "#ffd98a" : member.bot ? "#8f9bab" : "#e8e4d8";
    const name = shortened(member.name);
    at(pen, place, 0, () => label(pen, colour, name, isKiller ? -1.3 : 1.1, 0.32));
  }
  pen.globalAlpha = 1;
}
