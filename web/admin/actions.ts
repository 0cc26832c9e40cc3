// What an operator does to the server. Whatever players would notice is asked about first.
import { call, fetchReplay, refreshAll, type RoomRow, type WorkerRow } from "./api";
import { button, form, h, labelled, row, select, type Child } from "./dom";
import { messageOf } from "./format";
import type { Schema } from "./schema";

export const toasts = h("div", { className: "toasts", role: "status" });

function toast(text: string, tone: string): void {
  const element = h("p", { className: tone, onclick: () => element.remove() }, text);
  toasts.append(element);
  setTimeout(() => element.remove(), tone === "bad" ? 12000 : 4000);
}

/** Tells how it went. */
export async function act(work: Promise<unknown>, done: string): Promise<void> {
  await work.then(
    () => done && toast(done, "good"),
    (error) => toast(messageOf(error), "bad"),
  );
  refreshAll();
}

/** Resolves to whether the operator agreed. */
function confirm(title: string, verb: string, tone: string, ...body: Child[]): Promise<boolean> {
  const cancel = button("Cancel", () => dialog.close());
  const fields = form(
    () => dialog.close(verb),
    h("h2", {}, title),
    ...body,
    row(cancel, h("button", tone, verb)),
  );
  const dialog = h("dialog", { ariaLabel: title }, fields);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((answered) => {
    dialog.onclose = () => {
      dialog.remove();
      answered(dialog.returnValue === verb);
    };
  });
}

const say = (...children: Child[]): HTMLElement => h("p", "dim", ...children);

export interface Person {
  room: number;
  game: string;
  seat: number;
  player: string;
  name: string;
}

const nameOf = ({ name, player }: Person): HTMLElement => h("bdi", "name", name || player);

export async function kick(person: Person): Promise<void> {
  if (
    !(await confirm(
      "Kick this player?",
      "Kick",
      "danger",
      say(nameOf(person), " loses the seat, and may join again."),
    ))
  )
    return;
  // The seat may have changed hands while the question was open.
  const work = call<Person>("connections", [person.room], { find: person.player }).then(
    ({ rows }) => {
      if (!rows.some(({ seat, player }) => seat === person.seat && player === person.player))
        throw new Error("The player has left already");
      return call("kick", [person.room, person.seat]);
    },
  );
  await act(work, "Kicked");
}

/** Without a person, it asks for an id. */
export async function ban(person?: Person): Promise<void> {
  const id = h("input", {
    required: true,
    placeholder: "user:42",
    value: person?.player ?? "",
    readOnly: !!person,
  });
  const games = await call<{ game: string }>("games").then(
    ({ rows }) => rows.map(({ game }) => game),
    () => [],
  );
  const scope = select([["*", "Every game"], ...games]);
  const length = select(
    [
      ["3600", "An hour"],
      ["86400", "A day"],
      ["604800", "A week"],
      ["2592000", "30 days"],
      ["0", "For ever"],
    ],
    "86400",
  );
  const reason = h("input", {
    maxLength: 200,
    placeholder: "The player is told this",
    autofocus: !!person,
  });
  const body = [
    say(person ? nameOf(person) : "The player", " is removed from their rooms and kept out."),
    ...[
      labelled("Player", id),
      labelled("From", scope),
      labelled("For", length),
      labelled("Reason", reason),
    ],
  ];
  if (!(await confirm("Ban this player?", "Ban", "danger", ...body))) return;
  await act(
    call("ban", [id.value.trim(), scope.value], {
      seconds: Number(length.value),
      reason: reason.value,
    }),
    "Banned",
  );
}

export async function close(room: RoomRow, schema?: Schema): Promise<void> {
  const loss = schema?.lasting ? " It is a lasting world: its saved state is deleted too." : "";
  if (
    await confirm(
      `Close ${room.join_code}?`,
      "Close room",
      "danger",
      say(`The room ends for everyone in it.${loss}`),
    )
  )
    await act(call("close", [room.id]), "Closed");
}

export async function move(room: RoomRow): Promise<void> {
  const workers = await call<WorkerRow>("workers").then(
    ({ rows }) => rows,
    () => [],
  );
  const others = workers.filter(({ worker, draining }) => worker !== room.worker && !draining);
  const target = select([
    ["", "The least loaded"],
    ...others.map(({ worker, rooms }): [string, string] => [
      `${worker}`,
      `Worker ${worker} (rooms: ${rooms})`,
    ]),
  ]);
  if (
    await confirm(
      `Move ${room.join_code}?`,
      "Move",
      "primary",
      say("Its players stay seated."),
      labelled("To", target),
    )
  )
    await act(call("move", target.value ? [room.id, target.value] : [room.id]), "Moved");
}

/** Without a worker, the whole node. */
export function drainButton(isDraining: boolean, worker?: number): HTMLElement {
  const words = worker ? [worker] : [];
  if (isDraining)
    return button("Undrain", () => act(call("undrain", words), "It takes rooms again"));
  const effect = worker
    ? "Its rooms move to the other workers, and it gets no more."
    : "It starts no more rooms. In a cluster its rooms move to the other nodes; alone, they play on.";
  return button("Drain", async () => {
    if (
      await confirm(
        worker ? `Drain worker ${worker}?` : "Drain this node?",
        "Drain",
        "danger",
        say(effect),
      )
    )
      await act(call("drain", words), "Draining");
  });
}

export async function reload(game: string): Promise<void> {
  const effect =
    "Its library is read again from the disk, and running rooms carry on with the new code.";
  if (await confirm(`Reload ${game}?`, "Reload", "primary", say(effect)))
    await act(call("reload", [game]), "Reloaded");
}

/** A link could not carry the token, so the page fetches the file and then hands it over. */
export function download(file: string, content: Promise<Blob> = fetchReplay(file)): Promise<void> {
  const save = (blob: Blob): void => {
    const href = URL.createObjectURL(blob);
    h("a", { href, download: file }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  };
  return act(content.then(save), "");
}
