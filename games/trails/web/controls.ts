// What the player works: the steering, the name and the leaderboard.
import type { LeaderboardRow } from "roomtick";
import { byId, isFinger, leaderboardPanel, onKey, setPlayerName, wantsCalm } from "roomtick/kit";
import { shortAddress } from "./hud";
import { noTaps, sideTowards, tap, type Side } from "./steering";
import type { TrailsRoom } from "./trail";
import { Trails, type Heading } from "./trails.generated";

const maxNameBytes = 24;
const page = document.body.classList;

export const isOverhead = (): boolean => page.contains("is-overhead");

export function takeSteering(room: TrailsRoom): void {
  let input = noTaps;
  page.toggle("is-overhead", wantsCalm());

  /** `heading` is what a key means from overhead, and `side` what it means from behind the bike. */
  function steer(side: Side | undefined, heading?: Heading): void {
    const bike = room.mine("Bike");
    if (!bike || room.status !== "playing") return;
    const turn = isOverhead() && heading ? sideTowards(input, bike, heading) : side;
    if (!turn) return;
    room.input = input = tap(input, bike, turn);
    page.add("has-steered");
  }

  function changeCamera(): void {
    page.toggle("is-overhead");
    page.remove("has-steered");
  }

  onKey(["KeyA", "ArrowLeft"], () => steer("left", "west"));
  onKey(["KeyD", "ArrowRight"], () => steer("right", "east"));
  onKey(["KeyW", "ArrowUp"], () => steer(undefined, "north"));
  onKey(["KeyS", "ArrowDown"], () => steer(undefined, "south"));
  onKey(["KeyC"], changeCamera);
  byId("view").onclick = changeCamera;
  byId("scene").onpointerdown = (event) => {
    if (isFinger(event)) steer(event.clientX < innerWidth / 2 ? "left" : "right");
  };
  // Taps from before a drop are not meant for where the bot has taken the bike since.
  room.onStatus(() => (room.input = input = noTaps));
}

export function takeName(room: TrailsRoom): void {
  const nameField = byId("name", HTMLInputElement);
  nameField.value = room.mine("Rider")?.name ?? "";
  nameField.onkeydown = (event) => {
    if (event.key === "Enter") nameField.blur();
  };
  nameField.onchange = () => {
    const typed = nameField.value.trim();
    const { read } = new TextEncoder().encodeInto(typed, new Uint8Array(maxNameBytes));
    nameField.value = typed.slice(0, read) || (room.mine("Rider")?.name ?? "");
    setPlayerName(nameField.value);
    if (room.status !== "closed") room.send("Rename", { name: nameField.value });
  };
}

export function offerLeaderboard(room: TrailsRoom): void {
  const { player } = room;
  // Anyone can take any name, but not any address.
  const nameOf = (row: LeaderboardRow): string => shortAddress(row.player);
  const board = room.options.ranked
    ? leaderboardPanel(Trails, "ranked", { player, title: "Ranked rounds", nameOf })
    : leaderboardPanel(Trails, "survival", { player, title: "Best rides" });
  const boardButton = byId("ranks");

  function showBoard(isShown: boolean): void {
    board.element.hidden = !isShown;
    boardButton.ariaExpanded = String(isShown);
  }

  document.body.append(board.element);
  // A replay has no player, and no board.
  boardButton.hidden = byId("other").hidden = !room.player;
  showBoard(!!room.player && matchMedia("(min-width: 900px) and (min-height: 680px)").matches);
  boardButton.onclick = () => showBoard(!!board.element.hidden);
  onKey(["KeyL"], () => boardButton.click());
  room.onMessage("Ranked", () => board.refresh());
}
