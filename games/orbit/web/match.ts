/** What the parts of the page agree on about the match. */
import type { Room } from "roomtick";
import type { Orbit } from "./orbit.generated";

export type Match = Room<typeof Orbit>;

/** The rules' numbers that the gauges and the aiming mark are scaled by. */
export const FULL = { shields: 80, hull: 120, base: 400 };
export const SHOT_SPEED = 5000;

export type Side = "alliance" | "rebels";
export const COLOURS: Record<Side, string> = { alliance: "#5cd0ff", rebels: "#ff7a52" };

/** Without teams, the player wears the alliance's colour and everyone else the rebels'. */
export function sideOf(team: number, isOwn: boolean): Side {
  return team === 0 || (team < 0 && isOwn) ? "alliance" : "rebels";
}
