import type { Conditions, Room, Stats } from "roomtick";

import { element } from "./dom.js";
import { onKey } from "./keys.js";

type Measured = Pick<Room, "stats" | "transport" | "conditions" | "onClose">;
type Reading = (now: Stats, perSecond: (stat: keyof Stats) => number) => string;

const refreshMs = 500;
const rate = (bytes: number): string =>
  bytes < 1000 ? `${bytes.toFixed(0)} B/s` : `${(bytes / 1000).toFixed(1)} kB/s`;

const readings: Record<string, Reading> = {
  "Round trip": (now) => `${now.rttMs.toFixed(0)} ms`,
  Loss: (now) => `${now.lossPercent.toFixed(1)}%`,
  "Picture delay": (now) => `${now.delayMs.toFixed(0)} ms`,
  Down: (_, perSecond) => rate(perSecond("bytesDown")),
  Up: (_, perSecond) => rate(perSecond("bytesUp")),
  Updates: (_, perSecond) => `${perSecond("updates").toFixed(0)}/s`,
  Corrections: (now) => `${now.corrections} in ${now.predictedTicks} ticks`,
  Reconnections: (now) => `${now.resumes}`,
};

const controls: [keyof Conditions, label: string, most: number, step: number, unit: string][] = [
  ["rttMs", "Add delay", 500, 10, " ms"],
  ["jitterMs", "Add jitter", 100, 5, " ms"],
  ["lossPercent", "Add loss", 25, 1, "%"],
];

/** Shows the connection's figures, with sliders that make it worse. N or its button opens it. */
export function networkOverlay(room: Measured): HTMLElement {
  const panel = element("section", { className: "rt-panel", hidden: true, ariaLabel: "Network" });
  const button = element("button", { title: "Network (N)", ariaExpanded: "false" });
  const overlay = element("aside", { className: "rt-network" }, panel, button);
  const shows: ((...values: Parameters<Reading>) => void)[] = [];
  const transport = (): string => (room.transport === "webrtc" ? "WebRTC" : "WebSocket");

  for (const [label, reading] of Object.entries<Reading>({ Transport: transport, ...readings })) {
    const value = element("b");
    panel.append(element("div", {}, element("span", {}, label), value));
    shows.push((...values) => (value.textContent = reading(...values)));
  }
  panel.append(element("hr"));
  for (const [name, label, most, step, unit] of controls) {
    const value = element("b");
    const slider = element("input", { type: "range", name, max: `${most}`, step: `${step}` });
    const show = (): void => {
      slider.value = `${room.conditions[name]}`;
      value.textContent = `${room.conditions[name]}${unit}`;
      overlay.classList.toggle("rt-worse", Object.values(room.conditions).some(Boolean));
    };
    slider.oninput = () => {
      room.conditions = { ...room.conditions, [name]: slider.valueAsNumber };
      show();
    };
    panel.append(element("label", {}, element("span", {}, label), value, slider));
    shows.push(show);
  }

  const samples: { stats: Stats; ms: number }[] = [];
  const refresh = (): void => {
    const now = { stats: room.stats, ms: performance.now() };
    const before = (samples.push(now) > 4 ? samples.shift() : samples[0])!;
    const seconds = (now.ms - before.ms) / 1000 || 1;
    button.textContent = `Network ${now.stats.rttMs.toFixed(0)} ms`;
    for (const show of shows)
      show(now.stats, (stat) => (now.stats[stat] - before.stats[stat]) / seconds);
  };
  const toggle = (): void => {
    panel.hidden = !panel.hidden;
    button.ariaExpanded = `${!panel.hidden}`;
  };
  button.onclick = toggle;
  // A click here is not the game's, and must not leave the game's keys on a control.
  for (const type of ["pointerdown", "mousedown", "touchstart", "click"])
    overlay.addEventListener(type, (event) => event.stopPropagation(), { passive: true });
  overlay.onpointerup = () =>
    setTimeout(() => overlay.querySelector<HTMLElement>(":focus")?.blur());

  refresh();
  document.body.append(overlay);
  const timer = setInterval(refresh, refreshMs);
  const forgetKey = onKey("KeyN", toggle);
  room.onClose(() => {
    clearInterval(timer);
    forgetKey();
    overlay.remove();
  });
  return overlay;
}
