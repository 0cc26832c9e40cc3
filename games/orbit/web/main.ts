import { byId, changeRoom, enter, onKey, roomBrowser, takeKeys } from "roomtick/kit";
import { Controls } from "./controls";
import { Hud } from "./hud";
import { Markers } from "./markers";
import { Orbit, type Mode, type Options, type Ship } from "./orbit.generated";
import { Space } from "./space";

const MODE_NAMES = { teams: "Teams", invasion: "Invasion", free_for_all: "Free-for-all" };
const MODES = Object.keys(MODE_NAMES) as Mode[];

const query = new URLSearchParams(location.search);
const room = await enter(Orbit, {
  options: {
    mode: MODES.find((mode) => mode === query.get("mode")) ?? "teams",
    bots: query.get("bots") !== "false",
  },
});

const openRooms = roomBrowser(Orbit, room, {
  describe: ({ options }) => MODE_NAMES[options.mode] + (options.bots ? "" : ", people only"),
  choices: { mode: MODE_NAMES, bots: "Bots" },
});
// A replay has no code, and no other rooms.
byId("rooms").hidden = !room.code;
byId("code").textContent = room.code;
byId("rooms").onclick = () => {
  // Or the dialog would hand the focus back, and the next shot would open it again.
  takeKeys();
  openRooms();
};
onKey(["KeyR"], openRooms);

/** A button for any room with these options. If there is none to be had, the list shows what is. */
function offer(id: string, isOn: boolean, change: Partial<Options>): void {
  const options = { ...room.options, ...change };
  byId(id).setAttribute("aria-pressed", String(isOn));
  byId(id).onclick = () => void changeRoom(Orbit, room, { options }).catch(openRooms);
}
for (const mode of MODES) offer(mode, mode === room.options.mode, { mode });
offer("bots", room.options.bots, { bots: !room.options.bots });

const space = new Space(byId("space", HTMLCanvasElement), room);
const markers = new Markers(byId("markers", HTMLCanvasElement), room, space.camera);
const controls = new Controls(byId("markers"));
const hud = new Hud(room);

let watched = 0;
onKey(["Space"], () => watched++);
onKey(["KeyV"], () => (space.inCockpit = !space.inCockpit));

/** The ship that the camera follows: the player's own, or the one that a spectator chose. */
function subject(): Ship | undefined {
  const ships = room.entities.Ship;
  return room.mine("Ship") ?? ships[watched % ships.length];
}

room.onFrame((dt) => {
  if (room.mine("Ship")) room.input = controls.read();
  const ship = subject();
  space.draw(dt, ship);
  markers.draw(dt, ship);
  hud.draw(ship);
});
