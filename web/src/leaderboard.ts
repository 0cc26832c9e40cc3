// A page of a leaderboard, over HTTP.
import { RoomtickError, type Leaderboard, type LeaderboardQuery, type Reason } from "./types.js";
import { describe } from "./wasm.js";

const reasons: Record<number, Reason> = { 400: "invalid", 404: "rejected" };

export async function readLeaderboard(
  socketUrl: string,
  game: string,
  board: string,
  { signal, ...query }: LeaderboardQuery,
): Promise<Leaderboard> {
  const path = `/api/leaderboards/${game}/${encodeURIComponent(board)}`;
  const url = new URL(path, socketUrl.replace("ws", "http"));
  for (const [name, value] of Object.entries(query) as [string, string | null | undefined][])
    if (value !== undefined && value !== null) url.searchParams.set(name, value);
  try {
    const response = await fetch(url, { signal });
    if (response.ok) return (await response.json()) as Leaderboard;
    const { error } = (await response.json().catch(() => ({}))) as { error?: string };
    const { status } = response;
    throw new RoomtickError(reasons[status] ?? "unreachable", error ?? `HTTP ${status}`);
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof RoomtickError) throw error;
    throw new RoomtickError("unreachable", `${url.origin}: ${describe(error)}`);
  }
}
