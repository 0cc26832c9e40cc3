// The program's callbacks. They run after the core has returned, so nothing they do can harm it.
import type { Unsubscribe } from "./types.js";

type Listener<Values extends unknown[]> = { callback?: (...values: Values) => void };

/** What a callback throws is reported as uncaught, and the others still run. */
export function attempt<Values extends unknown[]>(
  callback: (...values: Values) => void,
  ...values: Values
): void {
  try {
    callback(...values);
  } catch (error) {
    if (typeof reportError === "function") reportError(error);
    else
      queueMicrotask(() => {
        throw error;
      });
  }
}

export class Signal<Values extends unknown[]> {
  /** Replaced, never changed, so that callbacks may come and go while it is in use. */
  listeners: Listener<Values>[] = [];

  add(callback: (...values: Values) => void): Unsubscribe {
    const listener: Listener<Values> = { callback };
    this.listeners = [...this.listeners, listener];
    return () => {
      listener.callback = undefined;
      this.listeners = this.listeners.filter((other) => other !== listener);
    };
  }

  emit(values: Values, listeners = this.listeners): void {
    for (const { callback } of listeners) if (callback) attempt(callback, ...values);
  }
}

/** What has happened and not yet been told, in order. */
export class News {
  /** Until the program has had the room in its hands. */
  held = true;
  readonly #waiting: (() => void)[] = [];

  add(tell: () => void): void {
    this.#waiting.push(tell);
  }

  /** For those who listen now: one who starts later has not seen what came before. */
  addForPresent<Values extends unknown[]>(signal: Signal<Values>, ...values: Values): void {
    const { listeners } = signal;
    if (listeners.length > 0) this.add(() => signal.emit(values, listeners));
  }

  tell(): void {
    if (this.held || this.#waiting.length === 0) return;
    this.held = true;
    for (const tell of this.#waiting) tell();
    this.#waiting.length = 0;
    this.held = false;
  }
}
