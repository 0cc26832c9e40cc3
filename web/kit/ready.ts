// For a game whose schema says `ready`: who has arrived, the countdown, and loading.
import type { Game, Room } from "roomtick";

export type Stage = "lobby" | "countdown" | "loading" | "playing";

interface Entity {
  id: number;
  owner: number;
  team: number;
}

/** What `ready` declares. */
type ReadyGame = Game<{
  state: object;
  input: object;
  options: object;
  entities: {
    Lobby: Entity & { stage: Stage; round: number; start_tick: number };
    Member: Entity & { name: string; bot: boolean; ready: boolean; loaded: boolean };
  };
  fromClient: { Ready: { ready: boolean }; Loaded: { round: number } };
  fromServer: Record<string, object>;
  requests: Record<never, never>;
  listed: never;
  roles: never;
  leaderboards: never;
}>;

type Shapes<G extends Game> = NonNullable<G["shapes"]>;
type Briefs<G extends Game> = Shapes<G>["fromServer"];

export interface ReadyUp<G extends Game> {
  readonly stage: Stage;
  /** Until the start, with its fraction; 0 in the lobby and during play. */
  readonly secondsLeft: number;
  /** The player's own. Assigning asks the server, which has the last word. */
  ready: boolean;
  /** Also called at once. Each `on` gives a function that unsubscribes. */
  onStage(callback: (stage: Stage) => void): () => void;
  /** For each person who takes a seat after this player. */
  onArrival(callback: (name: string) => void): () => void;
  /** Gives `load` the message that the rules' `brief` sends, and then confirms to the server. */
  onBrief<Type extends keyof Briefs<G> & string>(
    type: Type,
    load: (message: Briefs<G>[Type]) => void | Promise<void>,
  ): () => void;
}

export function readyUp<G extends Game>(game: G, joined: Room<G>): ReadyUp<G> {
  const room = joined as unknown as Room<ReadyGame>;
  if (!room.entities.Lobby)
    throw new Error(`readyUp needs \`ready\` in the schema of ${game.name}`);
  const ticksPerSecond = Number(/^tick\s+(\d+)/im.exec(game.schema)?.[1] ?? 30);
  const stage = (): Stage => room.entities.Lobby[0]?.stage ?? "lobby";
  const canSend = (): boolean => room.status !== "closed" && !!room.mine("Member");

  return {
    get stage() {
      return stage();
    },
    get secondsLeft() {
      if (stage() === "lobby" || stage() === "playing") return 0;
      return Math.max(room.entities.Lobby[0]!.start_tick - room.tick, 0) / ticksPerSecond;
    },
    get ready() {
      return room.mine("Member")?.ready ?? false;
    },
    set ready(ready) {
      if (canSend()) room.send("Ready", { ready });
    },
    onStage(callback) {
      callback(stage());
      return room.onChange("Lobby", (lobby, fields) => {
        if (fields.includes("stage")) callback(lobby.stage);
      });
    },
    onArrival(callback) {
      const present = new Set(room.entities.Member);
      return room.onSpawn("Member", (member) => {
        if (!member.bot && !present.delete(member)) callback(member.name);
      });
    },
    onBrief(type, load) {
      return room.onMessage(type, async (message) => {
        // The server ignores a round that was cancelled while it loaded.
        const round = room.entities.Lobby[0]?.round ?? 0;
        await load(message as Parameters<typeof load>[0]);
        if (canSend()) room.send("Loaded", { round });
      });
    },
  };
}
