// Which room the page is in: any open one, a private one for friends, or one from the queue. The
// address says which, so a link can be shared and a reload comes back to the same seat.
import type { JoinOptions, RoomtickError } from "roomtick";
import { byId, changeRoom, enter, enterAgain, enterQueue, showText } from "roomtick/kit";
import { Fog } from "./fog.generated";
import { announce } from "./hud";
import type { FogRoom } from "./scene";

const query = new URLSearchParams(location.search);

function addressWith(asked: Record<string, string>): string {
  const name = query.get("name");
  return `${location.pathname}?${new URLSearchParams({ ...(name && { name }), ...asked })}`;
}

async function queueAs(role: "killer" | "survivor"): Promise<FogRoom> {
  history.replaceState(null, "", addressWith({}));
  byId("cancel").onclick = () => location.reload();
  document.body.classList.add("is-queuing");
  const onWaiting = (people: number): void => showText("waiting", `Waiting now: ${people}`);
  return enterQueue(Fog, { role, onWaiting }).finally(() =>
    document.body.classList.remove("is-queuing"),
  );
}

async function enterAsAsked(): Promise<FogRoom> {
  const role = query.get("find");
  if (role === "killer" || role === "survivor") return queueAs(role);
  const namesRoom = query.has("code") || query.has("room") || query.has("spectate");
  return (namesRoom ? undefined : await enterAgain(Fog)) ?? enter(Fog);
}

export async function findRoom(): Promise<FogRoom> {
  const room = await enterAsAsked();
  const change = (options: JoinOptions<typeof Fog>): Promise<void> =>
    changeRoom(Fog, room, options).catch(({ reason, message }: RoomtickError) =>
      announce("", reason === "unknown_room" ? "No room has that code" : message),
    );
  byId("host").onclick = () => change({ private: true });
  byId("join").onsubmit = (event) => {
    event.preventDefault();
    void change({ code: byId("typed", HTMLInputElement).value.trim() });
  };
  const leaveFor = async (asked: Record<string, string>): Promise<void> => {
    await room.leave();
    location.assign(addressWith(asked));
  };
  byId("leave").onclick = () => leaveFor({});
  byId("find-killer").onclick = () => leaveFor({ find: "killer" });
  byId("find-survivor").onclick = () => leaveFor({ find: "survivor" });
  byId("host").hidden = query.has("code");
  byId("invitation").hidden = !query.has("code");
  Object.assign(byId("code", HTMLAnchorElement), {
    href: `?${new URLSearchParams({ code: room.code })}`,
    textContent: room.code,
  });
  return room;
}
