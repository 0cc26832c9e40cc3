// Who the player is: whom the program's token says, or a guest who is remembered.
import { withStorage } from "./storage.js";
import { RoomtickError, type ConnectOptions } from "./types.js";

/** A write to localStorage may reach another tab later than the end of a turn does. So for this
 * long a new guest is also the name of a lock, which every tab sees at once. */
const ANNOUNCED_MS = 5000;

/** Only a secure page has them. */
const pageLocks = (): LockManager | undefined =>
  typeof window === "undefined" ? undefined : navigator.locks;

export class Identity {
  #guest?: string;
  #lastTurn: Promise<unknown> = Promise.resolve();
  readonly #key: string;
  readonly #given: ConnectOptions["token"];

  constructor(url: string, given: ConnectOptions["token"]) {
    this.#key = `roomtick guest ${url}`;
    this.#given = given;
  }

  get guest(): string | undefined {
    return withStorage("localStorage", (storage) => storage.getItem(this.#key)) ?? this.#guest;
  }

  /**
   * Gets a seat as this player. The server makes a new guest with their first seat, so joins
   * without one take turns, in all tabs; but nobody waits behind a join that `takesLong`.
   */
  async seat<Seat extends { token: string }>(
    join: (token?: string) => Promise<Seat>,
    takesLong: boolean,
  ): Promise<Seat> {
    const given = typeof this.#given === "function" ? await this.#given() : this.#given;
    if (given) return join(given);

    let refused: string | undefined;
    const needsGuest = (): boolean => !this.guest || this.guest === refused;
    for (;;) {
      const endTurn = needsGuest() && !takesLong ? await this.#takeTurn() : undefined;
      if (!this.guest) await this.#hearAnnouncement();
      if (needsGuest()) {
        // The caller must get the seat at once, to add its listeners before the first message.
        let announcing = Promise.resolve();
        const joining = join().then((seat) => {
          if (needsGuest()) announcing = this.#remember(seat.token);
          return seat;
        });
        return joining.finally(() => void announcing.then(endTurn));
      }
      endTurn?.();
      const { guest } = this;
      try {
        return await join(guest);
      } catch (error) {
        if (!(error instanceof RoomtickError) || error.reason !== "unauthorized") throw error;
        refused = guest;
      }
    }
  }

  #remember(token: string): Promise<void> {
    this.#guest = token;
    withStorage("localStorage", (storage) => storage.setItem(this.#key, token));
    return new Promise((announced) => {
      const hold = (): Promise<void> => {
        announced();
        return new Promise((end) => setTimeout(end, ANNOUNCED_MS));
      };
      const holding = pageLocks()?.request(`${this.#key} ${token}`, hold);
      if (holding) holding.catch(() => announced());
      else announced();
    });
  }

  async #hearAnnouncement(): Promise<void> {
    const prefix = `${this.#key} `;
    const locks = await pageLocks()
      ?.query()
      .catch(() => undefined);
    const name = locks?.held?.find((lock) => lock.name?.startsWith(prefix))?.name;
    this.#guest ??= name?.slice(prefix.length);
  }

  /** Gives the function that ends the turn. */
  #takeTurn(): Promise<() => void> {
    return new Promise((begin) => {
      const hold = (): Promise<void> => new Promise((end) => begin(end));
      const locks = pageLocks();
      if (locks) void locks.request(this.#key, hold).catch(hold);
      else this.#lastTurn = this.#lastTurn.then(hold);
    });
  }
}
