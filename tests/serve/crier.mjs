// A server with the game that logs its players' words and burns time.
import { dirname, join } from "node:path";

import { loadGame } from "../support/sdk.mjs";
import { binary, root } from "../support/server.mjs";
import { enter, serve } from "../survive/stage.mjs";

export const crier = join(dirname(binary), "tests/serve/crier.so");
export const Crier = await loadGame(join(root, "tests/serve/games/crier.schema"));
export const serveCrier = (t, args = [], launcher = []) => serve(t, [crier, ...args], launcher);
export const enterCrier = (t, server, options) => enter(t, server, Crier, options);
