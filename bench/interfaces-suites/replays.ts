/** `roomtick replay`, on a short match and a long one. */
import { once } from "node:events";
import { join } from "node:path";
import WebSocket from "ws";
import type { Run } from "../harness/system.ts";
import { startCpuClock } from "../harness/usage.ts";
import { type Costs, runProgram, scaled, timeCalls, timeCommand } from "./suite.ts";

const TICKS_A_MINUTE = 1800;
/** The furthest that a tick can be from its keyframe. */
const KEYFRAME_TICKS = 900;

async function measureTheatre(run: Run, file: string, ticks: number): Promise<Costs> {
  const port = await run.freePort();
  const began = performance.now();
  const theatre = run.start("server", join(run.binaries, "roomtick"), [
    "replay",
    file,
    "--serve",
    "--port",
    port,
  ]);
  const cpuSeconds = startCpuClock(theatre.pid);
  await theatre.ready();
  const start = { cpuMs: cpuSeconds() * 1000, wallMs: performance.now() - began };
  const controls = new WebSocket(`ws://127.0.0.1:${port}/controls`);
  await once(controls, "open");

  async function seek(tick: number): Promise<void> {
    controls.send(JSON.stringify({ tick, playing: false }));
    for (;;) {
      const [status] = (await once(controls, "message")) as [Buffer];
      if ((JSON.parse(status.toString()) as { tick: number }).tick === tick) return;
    }
  }
  let turn = 0;
  let stepped = ticks - 1;
  const costs = {
    "`--serve`, until it listens": start,
    "A seek between its ends": await timeCalls(theatre.pid, () =>
      seek(turn++ % 2 ? ticks - 1 : KEYFRAME_TICKS - 1),
    ),
    "A step back": await timeCalls(theatre.pid, () => seek(--stepped)),
    "A step forward": await timeCalls(theatre.pid, () => seek(stepped++ - KEYFRAME_TICKS / 2)),
  };
  controls.terminate();
  return costs;
}

export const replays = scaled("minutes of Trails", [2, 120], async (run, minutes) => {
  const ticks = minutes * TICKS_A_MINUTE;
  await runProgram(run, "bench/record", [
    join(run.binaries, "games/trails/trails.so"),
    run.scratch,
    ticks,
    4,
  ]);
  const file = join(run.scratch, "trails-7.replay");
  return {
    "`roomtick replay`": await timeCommand(run, "replay", file),
    "`--tick`, near its end": await timeCommand(run, "replay", file, "--tick", ticks - 1),
    "`--verify`": await timeCommand(run, "replay", file, "--verify"),
    ...(await measureTheatre(run, file, ticks)),
  };
});
