// The server's verbs, and the token that opens them.
import { messageOf } from "./format";

export interface Options {
  seconds?: number;
  reason?: string;
  find?: string;
  sort?: string;
  skip?: number;
  count?: number;
}

export interface Answer<Row, Report = undefined> {
  rows: Row[];
  total?: number;
  report: Report;
}

export interface RoomRow {
  id: number;
  game: string;
  worker: number;
  players: number;
  bots: number;
  spectators: number;
  seats: number;
  join_code: string;
  private: boolean;
  age_s: number;
  code: string;
  recorded: boolean;
}

export interface WorkerRow {
  worker: number;
  pid: number;
  rooms: number;
  connections: number;
  load: number;
  draining: boolean;
}

export interface GameRow {
  game: string;
  rooms: number;
  players: number;
  bots: number;
  tick_hz: number;
  page: boolean;
  code: string;
}

/** The token was not taken. */
export class Refused extends Error {}

/** Has the events "refused", "online" and "offline". */
export const server = new EventTarget();

const tokenKey = "roomtick admin token";
let token = "";

/** It lasts as long as the tab. Where storage is forbidden, a reload asks for it again. */
export function useToken(given?: string): boolean {
  try {
    token = given ?? token;
    if (given === undefined) token = sessionStorage.getItem(tokenKey) ?? "";
    else sessionStorage.setItem(tokenKey, given);
  } catch {
    // Told above.
  }
  return token !== "";
}

async function send(path: string, init: RequestInit): Promise<Response> {
  const headers = { authorization: `Bearer ${token}` };
  const response = await fetch(`api/${path}`, { ...init, headers }).catch((error: unknown) => {
    if (init.signal?.aborted) throw error;
    server.dispatchEvent(new Event("offline"));
    throw new Error("The server does not answer");
  });
  server.dispatchEvent(new Event("online"));
  if (response.ok) return response;
  if (response.status === 401) {
    server.dispatchEvent(new Event("refused"));
    throw new Refused("That is not this server's token");
  }
  const told = (await response.json().catch(() => ({}))) as { error?: string; errors?: string[] };
  throw new Error(told.error ?? told.errors?.join("; ") ?? `The server says ${response.status}`);
}

/** Rejects with the server's own words. */
export async function call<Row = never, Report = undefined>(
  verb: string,
  words: (string | number)[] = [],
  options: Options = {},
  signal?: AbortSignal,
): Promise<Answer<Row, Report>> {
  const body = JSON.stringify({ words: words.map(String), ...options });
  const answer: unknown = await (await send(verb, { method: "POST", body, signal })).json();
  return answer as Answer<Row, Report>;
}

export const fetchReplay = async (file: string): Promise<Blob> =>
  (await send(`replays/${encodeURIComponent(file)}`, {})).blob();

export interface Poll {
  signal: AbortSignal;
  everyMs: number;
  /** The pause is at least so many times what the last look took, to spare a busy server. */
  patience?: number;
  /** Gets what went wrong, or "" when it is over. */
  trouble?: (message: string) => void;
}

const wakers = new Set<() => void>();
/** After an action, so that its effect shows at once. */
export const refreshAll = (): void => wakers.forEach((wake) => wake());
document.addEventListener("visibilitychange", refreshAll);

/** Looks again and again while the page is in sight. Gives a function that looks at once. */
export function poll(
  { signal, everyMs, patience = 3, trouble }: Poll,
  look: () => Promise<void>,
): () => void {
  let timer: ReturnType<typeof setTimeout> | undefined;
  let isLooking = false;
  let isWanted = false;
  async function run(): Promise<void> {
    clearTimeout(timer);
    isWanted = isLooking;
    if (isLooking || signal.aborted || document.hidden) return;
    isLooking = true;
    const beganMs = performance.now();
    const message = await look().then(() => "", messageOf);
    isLooking = false;
    if (signal.aborted) return;
    trouble?.(message);
    const pauseMs = Math.max(everyMs, patience * (performance.now() - beganMs));
    timer = setTimeout(wake, isWanted ? 0 : message ? 1000 : Math.min(pauseMs, 10000));
  }
  const wake = (): void => void run();
  wakers.add(wake);
  signal.addEventListener("abort", () => wakers.delete(wake));
  queueMicrotask(wake);
  return wake;
}
