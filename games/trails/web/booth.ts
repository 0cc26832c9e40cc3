// What only a ranked room shows: the credits, the faucet, and the round's player state.
import { byId, element } from "roomtick/kit";
import type { TrailsRoom } from "./trail";
import type { Moment, PlayerState, Verdict } from "./trails.generated";

/** After a crash, which the player should see first. */
const openAfterMs = 1400;

const verdicts: Record<Verdict, string> = {
  refilled: "The faucet has given you 5 credits.",
  too_soon: "The faucet runs once a minute.",
  no_credit: "You have no credit left.",
  failed: "The server cannot reach your credits. Try again.",
};

const clock = ({ day, ms }: Moment): string =>
  new Date(day * 86400000 + ms).toLocaleTimeString([], { hour12: false });

function showRound(state: PlayerState): void {
  const { position, velocity } = state;
  const rows = Object.entries({
    Round: `#${state.id}`,
    Position: `${position.x}, ${position.y}`,
    Velocity: `${velocity.x}, ${velocity.y}`,
    Sequence: `${state.sequence}`,
    Exploded: state.exploded ? "yes" : "no",
    Created: clock(state.created),
    Updated: clock(state.updated),
  });
  const round = byId("round");
  round.hidden = false;
  round.replaceChildren(
    ...rows.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]),
  );
}

export function runBooth(room: TrailsRoom): void {
  const booth = byId("booth");
  const ride = byId("ride", HTMLButtonElement);
  const faucet = byId("faucet", HTMLButtonElement);
  let faucetAtMs = 0;
  let openAtMs = 0;

  function show(): void {
    const purse = room.mine("Purse");
    const credits = purse?.credits ?? 0;
    const isPlaying = room.status === "playing";
    const waitS = Math.ceil((faucetAtMs - performance.now()) / 1000);
    const wasHidden = booth.hidden;
    booth.hidden = !purse || !isPlaying || !!room.mine("Bike") || performance.now() < openAtMs;
    byId("credits").textContent = `${credits} credit${credits === 1 ? "" : "s"}`;
    ride.disabled = credits === 0 || !!purse?.paying;
    faucet.disabled = waitS > 0;
    faucet.textContent = waitS > 0 ? `Faucet in ${waitS} s` : "Ask the faucet";
    if (wasHidden && !booth.hidden) (ride.disabled ? faucet : ride).focus();
  }

  ride.onclick = () => {
    byId("receipt").textContent = "";
    room.send("Pay", {});
  };
  faucet.onclick = () => room.send("Refill", {});
  room.onMessage("Receipt", ({ verdict, wait_s }) => {
    byId("receipt").textContent = verdicts[verdict];
    if (wait_s > 0) faucetAtMs = performance.now() + wait_s * 1000;
    show();
  });
  room.onDespawn("Bike", (bike) => {
    if (bike.owner === room.seat) openAtMs = performance.now() + openAfterMs;
  });
  const showIfOwn = (state: PlayerState): void => {
    if (state.owner === room.seat) showRound(state);
  };
  room.onSpawn("PlayerState", showIfOwn);
  room.onChange("PlayerState", showIfOwn);
  room.onSpawn("Bike", show);
  room.onChange("Purse", show);
  setInterval(show, 250);
  show();
}
