/** Gauges, the kill feed, scores and notices. Names only ever become text nodes. */
import { addLine, byId, element, showIfChanged, showText } from "roomtick/kit";
import { FULL, sideOf, type Match } from "./match";
import type { Kill, Pilot, Ship } from "./orbit.generated";

const FEED_LINES = 5;
const SCORE_ROWS = 16;
const RESULTS = ["The moon base has fallen", "The station has fallen"];

/** Keeps a right-to-left name from reordering the sentence around it. */
const isolated = (name: string): string => `\u2068${name}\u2069`;

function setGauge(id: string, value: number, part: number): void {
  const gauge = byId(id);
  showIfChanged(gauge.querySelector("output")!, String(Math.round(value)), (text) => [text]);
  gauge.querySelector("i")!.style.width = `${Math.round(100 * part)}%`;
}

export class Hud {
  private killer = "";
  private scoresAreStale = true;

  constructor(private readonly room: Match) {
    byId("bases").hidden = room.options.mode === "free_for_all";
    room.onMessage("Kill", (kill) => this.report(kill));
    room.onMessage("Hit", (hit) => {
      if (hit.ship === room.mine("Ship")?.id) byId("damage").animate({ opacity: [1, 0] }, 500);
    });
    const noteScores = (): void => void (this.scoresAreStale = true);
    room.onSpawn("Score", noteScores);
    room.onChange("Score", noteScores);
    room.onDespawn("Score", noteScores);
  }

  draw(subject: Ship | undefined): void {
    if (this.scoresAreStale) this.listScores();
    for (const base of this.room.entities.Base)
      setGauge(sideOf(base.team, false), base.health, base.health / FULL.base);
    byId("gauges").hidden = !subject?.alive;
    if (subject) {
      const { x, y, z } = subject.velocity;
      setGauge("shields", subject.shields, subject.shields / FULL.shields);
      setGauge("hull", subject.hull, subject.hull / FULL.hull);
      setGauge("speed", 10 * Math.round(Math.hypot(x, y, z) / 10), subject.throttle);
      byId("hull").classList.toggle("low", subject.hull <= FULL.hull / 2);
    }
    const [title, detail] = this.notice(subject);
    byId("notice").hidden = !title && !detail;
    showText("title", title);
    showText("detail", detail);
  }

  private notice(subject: Ship | undefined): [title: string, detail: string] {
    const { winner } = this.room.state;
    const own = this.room.mine("Ship");
    if (winner >= 0) {
      const title = !own ? "Round over" : own.team === winner ? "Victory" : "Defeat";
      return [title, `${RESULTS[winner] ?? ""}. The next round starts shortly.`];
    }
    if (!own)
      return ["", subject ? `Watching ${isolated(subject.name)}. Space shows the next pilot.` : ""];
    if (own.alive) return ["", ""];
    const title = this.killer ? `Shot down by ${isolated(this.killer)}` : "Shot down";
    return [title, `Respawning in ${Math.max(Math.ceil(own.respawn_s), 1)}`];
  }

  private isOwn(name: string): boolean {
    return name === this.room.mine("Ship")?.name;
  }

  private report({ killer, victim }: Kill): void {
    if (this.isOwn(victim.name)) this.killer = killer.name;
    const tag = ({ name, side }: Pilot): Node =>
      element("bdi", sideOf(side, this.isOwn(name)), name);
    addLine(byId("feed"), element("li", "", tag(killer), " shot down ", tag(victim)), FEED_LINES);
  }

  private listScores(): void {
    this.scoresAreStale = false;
    const rows = [...this.room.entities.Score]
      .sort((a, b) => b.kills - a.kills || a.deaths - b.deaths || a.id - b.id)
      .filter((score, rank) => score.present || rank < SCORE_ROWS)
      .map(({ name, kills, deaths, career_kills, career_deaths, side, present }) => {
        const own = this.isOwn(name);
        const isKnown = career_kills >= 0 && career_deaths >= 0;
        const career = isKnown ? `${career_kills} / ${career_deaths}` : "";
        const cells = [kills, deaths, career].map((count) => element("td", "", String(count)));
        const pilot = element("td", sideOf(side, own), element("bdi", "", name));
        return element("tr", own ? "own" : present ? "" : "gone", pilot, ...cells);
      });
    byId("pilots").replaceChildren(...rows);
  }
}
