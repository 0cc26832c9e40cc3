// What src/cli/workshop.c starts for `roomtick new`, `build`, `dev` and `test`, once it has checked
// the command line. The one argument is a Call, as JSON.
import { Failure, quoted } from "./programs.mjs";

/**
 * @typedef {object} Call
 * @property {"new" | "build" | "dev" | "test"} command
 * @property {string} program The `roomtick` that was run
 * @property {string} typed What the user calls it
 * @property {string} home See src/net/home.h
 * @property {string} folder The game's
 * @property {Record<string, string[] | undefined>} flags The values of each flag that was given
 */

/** @type {Call} */
const call = JSON.parse(process.argv[2]);
if (call.typed.includes("/")) call.typed = quoted(call.program);

// Dying of a signal would skip the handlers that tidy up.
for (const [signal, status] of Object.entries({ SIGHUP: 129, SIGINT: 130, SIGTERM: 143 }))
  process.on(signal, () => process.listenerCount(signal) === 1 && process.exit(status));

try {
  await (await import(`./${call.command}.mjs`)).default(call);
} catch (error) {
  console.error(Failure.from(error).message);
  process.exit(1);
}
