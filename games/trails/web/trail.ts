// Where a bike and its trail lie. Lengths are in cells; x grows eastwards and y southwards.
import type { Room } from "roomtick";
import type { Bike, Corner, Heading, Trails } from "./trails.generated";

export type TrailsRoom = Room<typeof Trails>;

export interface Point {
  x: number;
  y: number;
}

/** A trail, and how far along it the bike is. */
export type Ride = Pick<Bike, "owner" | "odometer" | "trail">;

export const cellsPerSecond = 30;
/** A new bike passes through trails this far. */
export const shieldCells = 30;

/** Clockwise. */
export const headings: readonly Heading[] = ["north", "east", "south", "west"];

const strides: Record<Heading, Point> = {
  north: { x: 0, y: -1 },
  east: { x: 1, y: 0 },
  south: { x: 0, y: 1 },
  west: { x: -1, y: 0 },
};

const colours = [
  "#2ee6ff", "#ff8a24", "#ff3ea5", "#8dff3a", "#a970ff", "#ffe136",
  "#ff4545", "#2dffb8", "#4d86ff", "#ff9fe5", "#d9e6ff", "#d9b17a",
];

export function colourOf(seat: number): string {
  return colours[seat] ?? "#2ee6ff";
}

/** The last corner at or before this odometer. A trail may reach a little ahead of its bike. */
export function cornerAt(ride: Ride, odometer: number): Corner {
  return ride.trail.reduce((last, corner) => (corner.odometer <= odometer ? corner : last));
}

/** The place `cells` ahead of the bike, or behind it if negative. */
export function placeOf(ride: Ride, cells = 0): Point {
  const odometer = Math.max(ride.odometer, 0) + cells;
  const corner = cornerAt(ride, odometer);
  const stride = strides[corner.heading];
  const beyond = odometer - corner.odometer;
  return { x: corner.x + stride.x * beyond, y: corner.y + stride.y * beyond };
}

/** Radians clockwise from north. */
export function bearingOf(ride: Ride): number {
  return (headings.indexOf(cornerAt(ride, ride.odometer).heading) * Math.PI) / 2;
}

/** The line from the trail's start to the bike, or from only `cells` behind the bike. */
export function lineOf(ride: Ride, cells = Infinity): Point[] {
  const start = ride.odometer - cells;
  const line: Point[] = ride.trail.filter((c) => c.odometer > start && c.odometer < ride.odometer);
  if (start >= (ride.trail[0]?.odometer ?? 0)) line.unshift(placeOf(ride, -cells));
  line.push(placeOf(ride));
  return line;
}
