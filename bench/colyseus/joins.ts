/** The joins workload. Argument: PORT. */
import { Client } from "@colyseus/sdk";
import { arena, joins } from "../harness/workloads.ts";
import { checkArena } from "./checks.ts";
import { fillRooms } from "./clients.ts";
import { answerHarness } from "./program.ts";
import { ArenaState, type JoinOptions } from "./state.ts";

const port = Number(process.argv[2]);
const sdk = new Client(`http://127.0.0.1:${port}`);
const totals = { joins: 0, wrong: 0 };

async function keepVisiting(options: JoinOptions): Promise<never> {
  for (;;) {
    const room = await sdk.joinOrCreate(arena.name, options, ArenaState);
    await new Promise((resolve) => room.onStateChange.once(resolve));
    const isRight = checkArena()(room.state);
    await room.leave();
    totals[isRight ? "joins" : "wrong"]++;
  }
}

await fillRooms(port, { ...arena, seats: 1 }, joins.rooms, ArenaState, (keeper) => {
  keeper.onPatch = () => undefined;
});
for (let lane = 0; lane < joins.atOnce; lane++) void keepVisiting({ seat: lane % arena.seats });
answerHarness(() => totals);
