// Before and after a match: who is here, readying up, the offerings, and the result.
import { byId, element, showIfChanged, showText, type ReadyUp } from "roomtick/kit";
import { killers, offerings, realms } from "./content";
import type { Card, Fog, Layout } from "./fog.generated";
import type { FogRoom } from "./scene";
import { play } from "./sounds";
import { Wardrobe } from "./wardrobe";

const countdownSeconds = 5;
const secondsPerOffering = 0.6;
const verdicts = {
  undecided: "",
  killer: "The killer wins",
  draw: "A draw",
  survivors: "The survivors win",
};

export class LobbyScreen {
  private readonly wardrobe: Wardrobe;
  private revealed = 0;

  constructor(
    private readonly room: FogRoom,
    private readonly lobby: ReadyUp<typeof Fog>,
  ) {
    this.wardrobe = new Wardrobe(room);
    byId("ready").onclick = () => (lobby.ready = !lobby.ready);
    byId("swap").onclick = () => room.send("Swap", {});
    byId("back").onclick = () => this.closeResult();
    byId("again").onclick = () => {
      this.closeResult();
      lobby.ready = true;
    };
    lobby.onArrival(() => play("arrival"));
    lobby.onStage((stage) => {
      this.revealed = 0;
      if (stage !== "lobby") this.closeResult();
    });
  }

  update(layout?: Layout): void {
    const { room, lobby } = this;
    const own = room.mine("Member");
    const isLocked = lobby.stage !== "lobby";
    if (own) this.wardrobe.update(own, isLocked);
    const members = room.entities.Member.map(({ owner, team, name, bot, ready, loaded }) => {
      const status = isLocked ? (loaded ? "loaded" : "loading") : ready ? "ready" : "choosing";
      return { owner, team, name, status: bot ? "bot" : status };
    }).sort((a, b) => a.team - b.team || a.owner - b.owner);
    showIfChanged(byId("members"), members, () =>
      members.map(({ owner, team, name, status }) => {
        const classes = `${status} team-${team} ${owner === room.seat ? "own" : ""}`;
        return element("li", classes, element("span", "", name), element("small", "", status));
      }),
    );
    showText("side", own?.team === killers ? "You are the killer" : "You are a survivor");
    showText("ready", lobby.ready ? "Not ready" : "Ready");
    showText("swap", own?.team === killers ? "Play as a survivor" : "Play as the killer");
    byId("swap", HTMLButtonElement).disabled =
      isLocked || !room.entities.Member.some(({ bot, team }) => bot && team !== own?.team);
    if (isLocked && layout) this.countDown(layout);
  }

  private countDown(layout: Layout): void {
    const { stage, secondsLeft } = this.lobby;
    const passed = stage === "loading" ? countdownSeconds : countdownSeconds - secondsLeft;
    const due = Math.min(Math.floor(passed / secondsPerOffering), layout.offerings.length);
    showIfChanged(byId("offerings"), [layout.offerings, this.room.entities.Lobby[0]?.round], () =>
      layout.offerings.map((id) => {
        const { name, text } = offerings[id];
        return element("li", "", element("b", "", name), element("span", "", text));
      }),
    );
    if (due > this.revealed) play("offering");
    this.revealed = due;
    const cards = [...byId("offerings").children];
    cards.forEach((card, i) => card.classList.toggle("is-shown", i < due));
    showText("count", stage === "loading" ? "…" : `${Math.max(Math.ceil(secondsLeft), 1)}`);
    const realm = due === layout.offerings.length ? realms[layout.realm].name : "";
    showText("realm", stage === "loading" ? "Waiting for everyone to load" : realm);
  }

  showResult(ownNumber: number): void {
    const cards = [...this.room.entities.Card].sort((a, b) => a.number - b.number);
    const lost = cards.filter(({ fate }) => fate === "lost").length;
    const fateOf = ({ number, fate }: Card): string =>
      number === 0 ? `took ${lost} of 4` : fate === "escaped" ? "escaped" : "lost to the fog";
    showText("verdict", verdicts[this.room.state.verdict]);
    byId("scores").replaceChildren(
      ...cards.map((card) => {
        const classes = `${card.fate} team-${card.team} ${card.number === ownNumber ? "own" : ""}`;
        const parts = [element("small", "", fateOf(card)), element("b", "", `${card.score}`)];
        return element("li", classes, element("span", "", card.name), ...parts);
      }),
    );
    byId("banner").replaceChildren();
    document.body.classList.add("has-result");
  }

  private closeResult(): void {
    document.body.classList.remove("has-result");
  }
}
