// The map, as the manifest's ids give it.
import piecesText from "../pieces.txt";
import type { Kind, Layout, Placement } from "./fog.generated";

export interface Point {
  x: number;
  y: number;
}

export const cellMetres = 1.5;
export const sideCells = 69;
const plots = 7;
const plotCells = 9;
const pieceCells = 7;
const marginCells = 3;
const trunkMetres = 0.55;
const wilderness = ",";

const pieceRows = [...piecesText.matchAll(/"(.{7})"/g)].map((match) => match[1]!);

export const centreOf = (cell: Point): Point => ({
  x: (cell.x + 0.5) * cellMetres,
  y: (cell.y + 0.5) * cellMetres,
});
export const distance = (a: Point, b: Point): number => Math.hypot(a.x - b.x, a.y - b.y);
export const keyOf = (cell: Point): number => cell.y * sideCells + cell.x;

function markOf({ plots: dealt }: Layout, cellX: number, cellY: number): string {
  const [x, y] = [cellX - marginCells, cellY - marginCells];
  const beyond = Math.max(-x, -y, x + 1 - plots * plotCells, y + 1 - plots * plotCells);
  if (beyond > 0) return beyond === 1 ? "#" : wilderness;
  const { piece, turn } = dealt[Math.floor(y / plotCells) * plots + Math.floor(x / plotCells)]!;
  let [column, row] = [(x % plotCells) - 1, (y % plotCells) - 1];
  if (Math.min(column, row) < 0 || Math.max(column, row) === pieceCells) return ".";
  if (turn & 1) column = pieceCells - 1 - column;
  if (turn & 2) row = pieceCells - 1 - row;
  if (turn & 4) [column, row] = [row, column];
  const mark = pieceRows[piece * pieceCells + row]![column]!;
  const isIndoors = pieceRows[piece * pieceCells + 1]!.includes("_");
  return "#To,_".includes(mark) ? mark : isIndoors ? "_" : ".";
}

export class Land {
  /** As in pieces.txt, with only the ground's marks. A gate's cells are "=". */
  private readonly marks: string[];
  private readonly openGates = new Set<Placement>();

  constructor(readonly layout: Layout) {
    this.marks = Array.from({ length: sideCells * sideCells }, (_, key) =>
      markOf(layout, key % sideCells, Math.floor(key / sideCells)),
    );
    for (const gate of this.placed("gate")) this.carve(gate, "=");
  }

  placed(kind: Kind): Placement[] {
    return this.layout.placements.filter((placement) => placement.kind === kind);
  }

  open(gate: Placement): void {
    if (!this.openGates.has(gate)) this.carve(gate, ".");
    this.openGates.add(gate);
  }

  private carve({ spot }: Placement, door: string): void {
    const [dx, dy] = [[1, 0, -1, 0][spot.r]!, [0, 1, 0, -1][spot.r]!];
    for (let depth = 0; depth < marginCells; depth++)
      for (const aside of [-2, -1, 0, 1, 2]) {
        const cell = { x: spot.x + dx * depth + dy * aside, y: spot.y + dy * depth + dx * aside };
        this.marks[keyOf(cell)] = Math.abs(aside) === 2 ? "#" : depth === 0 ? door : ".";
      }
  }

  at(x: number, y: number): string {
    const isOnMap = Math.min(x, y) >= 0 && Math.max(x, y) < sideCells;
    return isOnMap ? this.marks[y * sideCells + x]! : ".";
  }

  blocksSight(x: number, y: number): boolean {
    const [cellX, cellY] = [Math.floor(x / cellMetres), Math.floor(y / cellMetres)];
    const mark = this.at(cellX, cellY);
    if (mark !== "T") return mark === "#" || mark === "=";
    return Math.hypot(x - (cellX + 0.5) * cellMetres, y - (cellY + 0.5) * cellMetres) < trunkMetres;
  }

  /** How far one sees in this direction, up to `range`. */
  reach(from: Point, angle: number, range: number): number {
    const stride = 0.15;
    const [dx, dy] = [Math.cos(angle), Math.sin(angle)];
    for (let metres = stride; metres < range; metres += stride)
      if (this.blocksSight(from.x + dx * metres, from.y + dy * metres)) return metres;
    return range;
  }
}
