// A leaderboard's top rows, and those around the player.
import type { Game, LeaderboardOf, LeaderboardRow } from "roomtick";

import { element, style } from "./dom.js";
import { pageServer } from "./enter.js";

export interface LeaderboardPanelOptions {
  /** A `room.player`, whose row is marked and always shown. */
  player?: string;
  title?: string;
  /** Of the top rows; 5 unless given. */
  count?: number;
  /** What a row is called; the name that the player chose, unless given. */
  nameOf?: (row: LeaderboardRow) => string;
}

export interface LeaderboardPanel {
  /** For the page to place. */
  element: HTMLElement;
  /** Reads the board again, as it also does every 15 s; but only while it is on show. */
  refresh(): void;
}

const refreshMs = 15000;
const rowsAround = 3;
const chosenName = (row: LeaderboardRow): string => row.name || "Nameless";

const css = `
:where(.rt-board) { box-sizing: border-box; padding: 8px 0; background: #0d1424cc; color: #dbe7ff;
  font-variant-numeric: tabular-nums }
.rt-board :is(h2, p) { margin: 0; padding: 3px 9px; color: #8fa1c4; font: inherit; font-size: 11px }
.rt-board h2 { letter-spacing: 0.14em; text-transform: uppercase }
.rt-board ol { margin: 0; padding: 0 }
.rt-board li { display: flex; gap: 8px; padding: 2px 9px }
.rt-board li[aria-current] { background: #ffffff24 }
.rt-board li.rt-gap { margin-top: 5px; border-top: 1px dashed #8fa1c480; padding-top: 6px }
.rt-board span { min-width: 2ch; color: #8fa1c4; text-align: right }
.rt-board bdi { flex: 1; overflow: hidden; text-align: left; text-overflow: ellipsis;
  white-space: nowrap }
.rt-board a { color: #8fa1c4; font-size: 11px; align-self: center; pointer-events: auto }
`;

export function leaderboardPanel<G extends Game>(
  game: G,
  board: LeaderboardOf<G>,
  { player, title = "Leaderboard", count = 5, nameOf = chosenName }: LeaderboardPanelOptions = {},
): LeaderboardPanel {
  const [list, note] = [element("ol"), element("p")];
  const panel = element("section", { className: "rt-board", ariaLabel: title });
  panel.append(element("h2", {}, title), list, note);
  let reading: AbortController | undefined;

  function item(row: LeaderboardRow, index: number, rows: LeaderboardRow[]): HTMLElement {
    const followsGap = row.rank > (rows[index - 1]?.rank ?? 0) + 1;
    return element(
      "li",
      { className: followsGap ? "rt-gap" : "", ariaCurrent: row.player === player ? "true" : null },
      element("span", {}, `${row.rank}`),
      element("bdi", {}, nameOf(row)),
      element("b", {}, row.score.toLocaleString()),
      row.proof ? element("a", { href: row.proof, target: "_blank" }, "proof") : "",
    );
  }

  async function read(signal: AbortSignal): Promise<void> {
    const server = pageServer();
    const { rows, total } = await server.leaderboard(game, board, { count, signal });
    const has = (wanted?: string): boolean => rows.some((row) => row.player === wanted);
    if (player && total > rows.length && !has(player)) {
      const query = { around: player, count: rowsAround, signal };
      const around = await server.leaderboard(game, board, query);
      rows.push(...around.rows.filter((row) => !has(row.player)));
    }
    list.replaceChildren(...rows.map(item));
    note.textContent =
      total === 0 ? "No scores yet" : `${total.toLocaleString()} player${total === 1 ? "" : "s"}`;
  }

  function refresh(): void {
    if (document.hidden || panel.getClientRects().length === 0) return;
    reading?.abort();
    const { signal } = (reading = new AbortController());
    read(signal).catch(() => signal.aborted || (note.textContent = "Cannot be read just now"));
  }

  style(css);
  new IntersectionObserver(refresh).observe(panel);
  setInterval(refresh, refreshMs);
  return { element: panel, refresh };
}
