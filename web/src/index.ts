// Roomtick's client for browsers and Node. docs/typescript.md is the manual.
import { LiveServer } from "./server.js";
import type { ConnectOptions, Server } from "./types.js";

export * from "./types.js";

/** Names a server, such as `location.origin`, and one player. Each room has its own connection. */
export const connect = (url: string | URL, options: ConnectOptions = {}): Server =>
  new LiveServer(url, options) as unknown as Server;
