// What a program asks of the server, in the form that the core takes.
import { RoomtickError, type Game, type JoinOptions, type QueueOptions } from "./types.js";
import { optionsText, scalarText } from "./values.js";

export interface Wish extends JoinOptions, QueueOptions {
  how?: "queue" | "watch";
  token?: string;
}

/** In the order of `create` in web/wasm/bridge.c. */
export interface Request {
  texts: string[];
  numbers: number[];
}

/** `rt_join_mode` */
const modes = [undefined, "never", "always", "queue", "watch"];

function check(holds: boolean, complaint: string): void {
  if (!holds) throw new RoomtickError("invalid", complaint);
}

export function checkGame(game: Game): void {
  check(typeof game?.schema === "string", "give the game's constant, which `roomtick gen` writes");
}

function clauses(name: string, test: unknown): string[] {
  if (test === undefined) return [];
  if (Array.isArray(test)) return test.flatMap((each) => clauses(name, each));
  if (typeof test === "object" && test)
    return Object.entries(test).flatMap(([key, each]) => clauses((name && `${name}.`) + key, each));
  const [, sign = "=", value] = /^([<>!]=|[<=>])?(.*)/s.exec(scalarText(test))!;
  check(!value!.includes(","), `in a filter, the value of ${name} cannot hold a comma`);
  return [`${name}${sign} ${value}`];
}

const filterText = (filter: Wish["filter"] = ""): string =>
  typeof filter === "string" ? filter : clauses("", filter).join();

export function requestFor(game: Game, wish: Wish): Request {
  const { room = 0, party } = wish;
  const mode = modes.indexOf(wish.how ?? wish.create);
  check(Number.isSafeInteger(Number(room)) && Number(room) >= 0, `"${room}" is not a room's id`);
  check(mode >= 0 && (!!wish.how || mode < 3), '`create` is "always" or "never"');
  check(!party || (Number.isInteger(party.size) && party.size > 0), "a party needs its `size`");
  // A party of one is a player alone, whatever its name.
  const friends = party && party.size > 1 ? party : undefined;
  const texts = [
    ...[game.schema, wish.name, optionsText(wish.options ?? {}), wish.ticket, wish.code],
    ...[filterText(wish.filter), wish.password, [wish.role].flat().join(), friends?.name],
    ...[wish.insteadOf?.ticket, wish.token, wish.content, wish.region],
  ];
  return {
    texts: texts.map((text) => String(text ?? "")),
    numbers: [room, mode, !!wish.spectate, !!wish.private, friends?.size ?? 0].map(Number),
  };
}

/** The same for two wishes that ask for the same kind of room. It holds no secret. */
export const wishKey = (wish: Wish): string =>
  JSON.stringify([
    ...[wish.how, wish.create, optionsText(wish.options ?? {}), filterText(wish.filter)],
    ...[wish.role, !!wish.private, !!wish.password, wish.party?.size, wish.region],
  ]);
