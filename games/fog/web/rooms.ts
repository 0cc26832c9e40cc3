// Which room the page is in: any open one, a private one for friends, or one from the queue. The
// address says which, so a link can be shared and a reload comes back to the same seat.
import { enter, enterAgain, enterQueue } from "roomtick/kit";
import { Fog } from "./fog.generated";
import { find, showText } from "./page";
import type { FogRoom } from "./scene";

const query = new URLSearchParams(location.search);

function addressWith(asked: Record<string, string>): string {
  const name = query.get("name");
  return `${location.pathname}?${new URLSearchParams({ ...(name && { name }), ...asked })}`;
}

async function queueAs(role: "killer" | "survivor"): Promise<FogRoom> {
  find("cancel").onclick = () => location.assign(addressWith({}));
  document.body.classList.add("is-queuing");
  try {
    return await enterQueue(Fog, {
      role,
      onWaiting: (people) => showText("waiting", `${people} of 5 are waiting.`),
    });
  } finally {
    document.body.classList.remove("is-queuing");
  }
}

async function enterAsAsked(): Promise<FogRoom> {
  const role = query.get("find");
  const namesRoom = query.has("code") || query.has("room") || query.has("spectate");
  const resumed = namesRoom ? undefined : await enterAgain(Fog);
  if (resumed) return resumed;
  if (role === "killer" || role === "survivor") return queueAs(role);
  return enter(Fog, query.has("host") ? { private: true } : {});
}

export async function findRoom(): Promise<FogRoom> {
  const room = await enterAsAsked();
  const go = async (asked: Record<string, string>): Promise<void> => {
    await room.leave();
    location.assign(addressWith(asked));
  };
  find("host").onclick = () => go({ host: "" });
  find("find-killer").onclick = () => go({ find: "killer" });
  find("find-survivor").onclick = () => go({ find: "survivor" });
  find("join").onsubmit = (event) => {
    event.preventDefault();
    void go({ code: find<HTMLInputElement>("typed").value.trim() });
  };
  const isWithFriends = query.has("host") || query.has("code");
  find("host").hidden = isWithFriends;
  find("invitation").hidden = !isWithFriends;
  Object.assign(find<HTMLAnchorElement>("code"), {
    href: `?${new URLSearchParams({ code: room.code })}`,
    textContent: room.code,
  });
  return room;
}
