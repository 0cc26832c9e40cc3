// Assigning to a field of an entity that this seat owns sends it to everyone.
import { byId, element, enter, playerName } from "roomtick/kit";
import { Mygame as game } from "./mygame.generated";

const room = await enter(game);
const me = room.mine("Cursor") ?? (await room.spawn("Cursor", { name: playerName() }));
const wall = byId("wall");
const views = new Map<object, HTMLElement>();
const hueOf = (seat: number): number => (48 + seat * 137) % 360;
const complain = ({ message }: Error): void => void (byId("hint").textContent = message);

function show(entity: object, view: HTMLElement, hue: number): void {
  view.style.setProperty("--hue", `${hue}`);
  views.set(entity, wall.appendChild(view));
}

function hide(entity: object): void {
  views.get(entity)?.remove();
  views.delete(entity);
}

let drag: (() => void) | undefined;
wall.onpointermove = ({ clientX, clientY }) => {
  me.x = (100 * clientX) / wall.clientWidth;
  me.y = (100 * clientY) / wall.clientHeight;
  drag?.();
};
wall.onpointerup = wall.onpointerleave = () => (drag = undefined);
wall.ondblclick = ({ target }) => {
  if (target !== wall) return;
  room
    .spawn("Note", { x: me.x, y: me.y, hue: hueOf(room.seat) })
    .then((note) => views.get(note)?.querySelector("textarea")?.focus(), complain);
};

room.onSpawn("Cursor", (cursor) => {
  if (cursor === me) return;
  show(cursor, element("b", { className: "cursor" }, cursor.name), hueOf(cursor.owner));
});

room.onSpawn("Note", (note) => {
  const text = element("textarea", { value: note.text, maxLength: 60, ariaLabel: "Note" });
  const remove = element("button", { ariaLabel: "Remove" }, "×");
  const view = element("div", { className: "note" }, text, remove);
  const isMine = (): boolean => note.owner === room.seat;
  text.onfocus = () => room.take(note).catch(complain);
  text.oninput = () => (isMine() ? (note.text = text.value) : room.take(note).catch(complain));
  remove.onclick = () => room.take(note).then(() => room.despawn(note)).catch(complain);
  view.onpointerdown = ({ target }) => {
    if (target !== view) return;
    const [dx, dy] = [note.x - me.x, note.y - me.y];
    room.take(note).catch(complain);
    drag = () => isMine() && Object.assign(note, { x: me.x + dx, y: me.y + dy });
  };
  show(note, view, note.hue);
});
room.onChange("Note", (note) => {
  const text = views.get(note)?.querySelector("textarea");
  if (text && note.owner !== room.seat) text.value = note.text;
});
room.onDespawn("Cursor", hide);
room.onDespawn("Note", hide);

room.onFrame(() => {
  for (const each of [...room.entities.Cursor, ...room.entities.Note])
    Object.assign(views.get(each)?.style ?? {}, { left: `${each.x}%`, top: `${each.y}%` });
});
