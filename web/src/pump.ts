// Runs a core whenever its socket, its deadline or the program gives it something to do.
//
// A background tab has no animation frames and few timers, but its socket's messages still arrive.
// Each runs a whole update, which is enough to keep the seat and stay at the present.
import type { Core } from "./core.js";
import type { Clock } from "./types.js";
import type { WireEvents } from "./wire.js";

const chunkBytes = 65536;
const stallMs = 1000;
const catchUpMs = 50;

export interface PumpEvents {
  /** The core has returned this `rt_status`. */
  updated(status: number): void;
  /** The core has trapped, and must not run again. */
  crashed(error: unknown): void;
}

export class Pump implements WireEvents {
  stopped = false;
  /** While the page is being left: what it would deliver now belongs to the next page. */
  paused = false;
  #updatedMs: number;
  #stalledMs?: number;
  #alarmMs = Infinity;
  #cancelAlarm?: () => void;
  #nextTask?: () => void;
  #isQueued = false;
  readonly #deadlineIndex: number;
  readonly #core: Core;
  readonly #clock: Clock;
  readonly #events: PumpEvents;

  constructor(core: Core, clock: Clock, events: PumpEvents) {
    this.#core = core;
    this.#clock = clock;
    this.#events = events;
    this.#updatedMs = clock.now();
    this.#deadlineIndex = core.bridge.deadline() >> 3;
  }

  opened(): void {
    this.run((nowMs) => this.#core.bridge.opened(nowMs));
  }

  received(bytes: Uint8Array, path = 0): void {
    const core = this.#core;
    this.#nextTask?.();
    this.run((nowMs) => {
      for (let start = 0; start < bytes.length; start += chunkBytes) {
        const chunk = bytes.length > chunkBytes ? bytes.subarray(start, start + chunkBytes) : bytes;
        const at = core.scratch(chunk.length);
        core.heap.bytes.set(chunk, at);
        core.bridge.received(nowMs, at, chunk.length, path);
      }
    });
  }

  failed(detail: string): void {
    this.run((nowMs) => this.#core.bridge.failed(nowMs, ...this.#core.strings(detail)));
  }

  /** Runs once the program's present task is done, so that what it sends travels together. */
  soon(): void {
    if (this.#isQueued) return;
    this.#isQueued = true;
    queueMicrotask(() => {
      this.#isQueued = false;
      this.poll();
    });
  }

  /** Calls back after every waiting promise has run, even where timers are throttled. */
  onNextTask(callback: () => void): void {
    const cancel = this.#clock.after(0, () => this.#nextTask?.());
    this.#nextTask = () => {
      this.#nextTask = undefined;
      cancel();
      callback();
    };
  }

  /** After a stall the socket has its turn first, or the core would take the server for silent. */
  poll(): void {
    const nowMs = this.#clock.now();
    if (nowMs - this.#updatedMs > stallMs && nowMs < (this.#stalledMs ??= nowMs) + catchUpMs)
      this.#setAlarm(this.#stalledMs + catchUpMs, nowMs);
    else this.run();
  }

  run(report?: (nowMs: number) => void): void {
    if (this.stopped) return;
    const nowMs = this.#clock.now();
    let status: number;
    try {
      report?.(nowMs);
      if (this.paused) return;
      status = this.#core.bridge.update(nowMs);
    } catch (error) {
      return this.#events.crashed(error);
    }
    this.#updatedMs = nowMs;
    this.#stalledMs = undefined;
    this.#setAlarm(this.#core.heap.refresh().doubles[this.#deadlineIndex]!, nowMs);
    this.#events.updated(status);
  }

  stop(): void {
    this.stopped = true;
    this.#cancelAlarm?.();
  }

  /** One that is too early is left to ring, which costs less than moving it at every message. */
  #setAlarm(dueMs: number, nowMs: number): void {
    if (dueMs >= this.#alarmMs || this.stopped) return;
    this.#cancelAlarm?.();
    this.#alarmMs = dueMs;
    this.#cancelAlarm = this.#clock.after(Math.min(Math.max(dueMs - nowMs, 0), 60000), () => {
      this.#alarmMs = Infinity;
      this.poll();
    });
  }
}
