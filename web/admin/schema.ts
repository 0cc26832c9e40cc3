// A game's schema, as the verb `schema` gives it.
import type { Game } from "roomtick";

import { call } from "./api";

export type Type =
  | { kind: "bool" | "angle" }
  | { kind: "int" | "float"; low?: number; high?: number; step?: number }
  | { kind: "enum" | "ref" | "struct"; name: string }
  | { kind: "text" | "bytes"; max: number }
  | { kind: "list"; max: number; item: Type }
  | { kind: "map"; max: number; key: Type; item: Type };

export interface Field {
  name: string;
  type: Type;
  audience: "all" | "owner" | "team" | "server";
  /** A client may give it, in a record that it sends or owns. */
  writable: boolean;
  default?: unknown;
}

export interface EntityType {
  name: string;
  owned: boolean;
  near: string[];
  fields: Field[];
}

export interface MessageType {
  name: string;
  from_client: boolean;
  to_client: boolean;
  fields: Field[];
  reply?: Field[];
}

export type Fields = Record<string, unknown>;

export interface Schema {
  game: string;
  text: string;
  tick_hz: number;
  seats: number;
  spectators: number;
  lasting: boolean;
  owned_state: boolean;
  options: Field[];
  /** The options that a new room gets. */
  settings: Fields;
  state: Field[];
  input: Field[];
  entities: EntityType[];
  messages: MessageType[];
  enums: Record<string, string[]>;
  structs: Record<string, Field[]>;
}

/** What the SDK is told of a game that has no generated code. */
export type AnyGame = Game<{
  state: Fields;
  input: Fields;
  options: Fields;
  entities: Record<string, Fields & { id: number; owner: number }>;
  owned: string;
  fromClient: Record<string, Fields>;
  fromServer: Record<string, Fields>;
  requests: Record<string, { request: Fields; reply: Fields }>;
}>;

export const fetchSchema = async (
  gameOrRoom: string | number,
  signal?: AbortSignal,
): Promise<Schema> => (await call<never, Schema>("schema", [gameOrRoom], {}, signal)).report;

export const isForClients = ({ audience }: Field): boolean => audience !== "server";
