// The core's wire: one WebSocket at a time, and a WebRTC channel beside it.
import { Channel } from "./channel.js";
import { RoomtickError, type ConnectOptions, type Socket } from "./types.js";
import { describe, encoder } from "./wasm.js";

/** Beyond this the core keeps what it has to send, and sends newer input in place of older. */
const mostBufferedBytes = 128 * 1024;

/** As in src/client/wire.h. */
const channelPath = -2;
const signalPath = -3;

type SocketClass = NonNullable<ConnectOptions["WebSocket"]>;

export interface WireEvents {
  opened(): void;
  received(bytes: Uint8Array, path?: number): void;
  failed(detail: string): void;
}

/** From any URL on the server, or `host:port`. */
export function socketUrl(server: string | URL): string {
  const text = String(server).trim();
  const bare = !text.includes("://");
  try {
    const { protocol, host } = new URL(bare ? `http://${text}` : text);
    const port = bare && !/:\d+($|[/?#])/.test(text) ? ":7666" : "";
    if (/^(http|ws)s?:$/.test(protocol))
      return `${protocol.replace("http", "ws")}//${host}${port}/connect`;
  } catch {
    // Told below.
  }
  throw new RoomtickError("invalid", `"${text}" is not a URL like http://localhost:7666`);
}

export class Wire {
  /** What has carried the last that was sent. */
  transport: "websocket" | "webrtc" = "websocket";
  #socket?: Socket;
  #sentText = false;
  #channel?: Channel;
  readonly #mayUseChannel: boolean;
  #url: string;
  readonly #ownUrl: string;
  readonly #Socket: SocketClass;
  readonly #events: WireEvents;

  constructor(url: string, Socket: SocketClass, events: WireEvents, webrtc = true) {
    this.#mayUseChannel = webrtc;
    this.#url = this.#ownUrl = url;
    this.#Socket = Socket;
    this.#events = events;
  }

  /** At another node of the cluster, or for "" at the program's own URL. */
  aim(url: string): boolean {
    try {
      this.#url = url ? socketUrl(url) : this.#ownUrl;
      return true;
    } catch {
      return false;
    }
  }

  open(place: number): void {
    const fail = (why: string): void => this.#events.failed(`${this.#url}: ${why}`);
    // The core would go on dialling a server that opens sockets, so the next attempt fails unopened.
    const foreign = "it sends text, so it is not a Roomtick server";
    if (this.#sentText) {
      this.#sentText = false;
      return queueMicrotask(() => fail(foreign));
    }
    let socket: Socket;
    try {
      socket = this.#socket = new this.#Socket(`${this.#url}?to=${place}`);
    } catch (error) {
      // The core is running now, and must not be entered twice.
      return queueMicrotask(() => fail(describe(error)));
    }
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.#events.opened();
    socket.onmessage = ({ data }: { data: ArrayBuffer | Uint8Array | string }) => {
      this.#sentText = typeof data === "string";
      if (typeof data === "string") fail(foreign);
      else this.#events.received(data instanceof Uint8Array ? data : new Uint8Array(data));
    };
    socket.onerror = ({ message }: { message?: string }) => fail(message || "cannot connect");
    socket.onclose = () => fail("the connection closed");
  }

  shut(): void {
    const socket = this.#socket;
    this.#channel?.close();
    this.#socket = this.#channel = undefined;
    if (!socket) return;
    // `ws` throws an error that nobody listens for.
    socket.onerror = () => {};
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
  }

  /** False if the socket cannot take it yet. */
  send(memory: Uint8Array, at: number, size: number, path?: number): boolean {
    const bytes = memory.slice(at, at + size);
    if (path === signalPath) {
      if (size) this.#channel?.answer(new TextDecoder().decode(bytes));
      else if (this.#mayUseChannel) this.#offer();
    } else if (path === channelPath) {
      this.transport = "webrtc";
      this.#channel?.send(bytes);
    } else {
      this.transport = "websocket";
      if (!this.#socket || this.#socket.bufferedAmount > mostBufferedBytes) return false;
      this.#socket.send(bytes);
    }
    return true;
  }

  #offer(): void {
    this.#channel?.close();
    try {
      const report = (bytes: Uint8Array, path = channelPath): void => {
        if (channel === this.#channel) this.#events.received(bytes, path);
      };
      const channel: Channel = (this.#channel = new Channel(
        (sdp) => report(encoder.encode(`${new URL(this.#url).host}\n${sdp}`), signalPath),
        report,
      ));
    } catch {
      // The WebSocket goes on.
    }
  }
}
