// How each kind of prop looks, drawn around the origin with x along its `r`.
import type { Kind, Prop } from "./fog.generated";
import { box, glow, line, oval, ring, scatter, turn, type Pen } from "./paint";

export type PropState = Pick<Prop, "status" | "progress" | "lit">;
type Painter = (pen: Pen, state: PropState, seconds: number) => void;

export const untouched: PropState = { status: 0, progress: 0, lit: false };

const generator: Painter = (pen, { status, progress }, seconds) => {
  oval(pen, "#0006", 0, 0.05, 0.9, 0.75);
  box(pen, "#1d2024", 0, 0, 1.4, 1.1);
  box(pen, "#a34a2c", 0, 0, 1.26, 0.96);
  box(pen, "#30343a", -0.1, 0, 0.95, 0.6);
  for (let i = 0; i < 4; i++) {
    const stroke = progress > i * 25 ? Math.sin(seconds * (6 + progress / 8) + i * 2) * 0.14 : 0;
    box(pen, progress > i * 25 ? "#e4e8ea" : "#6d747c", i * 0.22 - 0.43, stroke, 0.15, 0.26);
  }
  oval(pen, progress === 100 ? "#fff6cf" : "#d9a441", 0.5, 0, 0.13);
  if (progress === 100) glow(pen, "#ffe2a0", 6, 0.55);
  else glow(pen, "#ffb347", 2.2, 0.2 + 0.08 * Math.sin(seconds * 3));
  for (let i = 0; i < 5 && status !== 0; i++) {
    const angle = scatter(Math.floor(seconds * 12), i) * turn;
    const [x, y] = [Math.cos(angle), Math.sin(angle)];
    line(pen, status > 0 ? "#ffe08a" : "#ff5a4a", 0.04, x * 0.7, y * 0.7, x, y);
  }
};

const hook: Painter = (pen, { status }) => {
  oval(pen, "#3d0d1088", 0.1, 0, 0.65, 0.55);
  box(pen, "#241a12", -0.6, 0, 0.42, 0.42);
  if (status < 0) return line(pen, "#54402b", 0.16, -0.5, 0.2, 0.3, 0.7);
  line(pen, "#6b5136", 0.2, -0.6, 0, -0.1, 0);
  line(pen, "#cfd4da", 0.08, -0.1, 0, 0.25, -0.05, 0.42, 0.12, 0.3, 0.32, 0.1, 0.26);
  glow(pen, "#c0202a", 1.5, 0.22);
};

const gate: Painter = (pen, { status, progress }, seconds) => {
  const slid = progress === 100 ? 2.1 : 0;
  for (const side of [-1, 1]) {
    box(pen, "#20242a", -0.3, side * (1.125 + slid), 0.9, 2.25);
    box(pen, "#6f7b86", -0.3, side * (1.125 + slid), 0.7, 2.15);
    for (let bar = 0; bar < 5; bar++)
      box(pen, bar % 2 ? "#20242a" : "#c9a338", -0.5, side * (0.25 + bar * 0.43 + slid), 0.25, 0.4);
  }
  pen.translate(-0.8, 0);
  if (slid) return glow(pen, "#cfe8ff", 6, 0.6);
  oval(pen, status ? "#7dff9a" : "#ff4b4b", 0, 0, 0.16);
  glow(pen, status ? "#4be07a" : "#e03030", 3, 0.35 + 0.1 * Math.sin(seconds * 4));
};

const totem: Painter = (pen, { status, lit }, seconds) => {
  for (let i = 0; i < 3; i++) {
    const [x, y] = [Math.cos(i * 2.1) * 0.5, Math.sin(i * 2.1) * 0.5];
    line(pen, "#a89f88", 0.07, x, y, status < 0 ? y : -x / 3, status < 0 ? x / 2 : -y / 3);
  }
  if (status < 0) return;
  oval(pen, "#e4dcc6", 0, 0, 0.22, 0.19);
  for (const side of [-1, 1]) oval(pen, lit ? "#ff7a1a" : "#222", 0.07, side * 0.08, 0.05);
  if (lit) glow(pen, "#ff7a1a", 2.4, 0.55 + 0.12 * Math.sin(seconds * 11));
};

const chest: Painter = (pen, { status }) => {
  box(pen, "#1d150e", 0, 0, 0.9, 1.2);
  box(pen, status < 0 ? "#0c0907" : "#7d5630", 0, 0, 0.76, 1.06);
  if (status < 0) return box(pen, "#5f4125", -0.55, 0, 0.3, 1.15);
  for (const side of [-1, 1]) box(pen, "#9aa0a6", 0, side * 0.32, 0.8, 0.09);
  box(pen, "#f0c64e", 0.36, 0, 0.14, 0.2);
};

const locker: Painter = (pen) => {
  box(pen, "#14191d", 0, 0, 1.5, 1.5);
  box(pen, "#35596b", -0.03, 0, 1.32, 1.36);
  for (const side of [-1, 1]) {
    box(pen, "#467488", 0.1, side * 0.33, 0.95, 0.58);
    for (const x of [-0.15, 0, 0.15]) box(pen, "#14191d", x, side * 0.33, 0.05, 0.38);
    oval(pen, "#d8d2b8", 0.48, side * 0.12, 0.05);
  }
};

const crow: Painter = (pen, { status }, seconds) => {
  if (status !== 0) return;
  pen.rotate(Math.floor(seconds * 0.7) % 3);
  line(pen, "#0a0a10", 0.12, -0.4, 0, 0, 0);
  oval(pen, "#0a0a10", 0, 0, 0.25, 0.15);
  oval(pen, "#2c3046", 0.2, 0, 0.1);
  line(pen, "#d0b050", 0.04, 0.28, 0, 0.38, 0);
};

const sill: Painter = (pen, { status }) => {
  box(pen, "#33363c", 0, 0, 1.4, 1.5);
  box(pen, "#c9b183", 0, 0, 0.34, 1.5);
  for (const side of [-1, 1])
    line(pen, "#e8dcb8aa", 0.06, side * 0.35, -0.25, side * 0.55, 0, side * 0.35, 0.25);
  for (let i = 0; i < 9 && status < 0; i++)
    line(pen, "#b3202c", 0.09, scatter(i) * 1.4 - 0.7, -0.75, scatter(i, 1) * 1.4 - 0.7, 0.75);
};

const pallet: Painter = (pen, { status }) => {
  if (status === 0) {
    box(pen, "#1d150e", 0, -0.6, 1.4, 0.42);
    for (let i = 0; i < 4; i++) box(pen, "#e0b45a", i * 0.33 - 0.5, -0.6, 0.27, 0.32);
    return;
  }
  if (status > 0) for (const x of [-0.42, 0.42]) box(pen, "#4a3519", x, 0, 0.18, 1.5);
  for (let i = 0; i < 5; i++) {
    const y = i * 0.29 - 0.58;
    if (status > 0) box(pen, "#e0b45a", 0, y, 1.25, 0.21);
    else line(pen, "#8a6d38", 0.08, scatter(i) - 0.6, y, scatter(i, 1) - 0.4, y + 0.25);
  }
};

const hatch: Painter = (pen, { status }, seconds) => {
  box(pen, "#7c858e", 0, 0, 1.4, 1.4);
  box(pen, status > 0 ? "#000" : "#3c4249", 0, 0, 1.15, 1.15);
  if (status > 0) glow(pen, "#7fb8ff", 3.5, 0.4 + 0.12 * Math.sin(seconds * 2));
  else ring(pen, "#aab2ba", 0.07, 0.25);
};

const snare: Painter = (pen) => {
  ring(pen, "#b9a27a", 0.06, 0.42);
  line(pen, "#b9a27a", 0.05, 0.42, 0, 0.7, 0.2);
  oval(pen, "#e8eef2", 0.7, 0.2, 0.08);
};

const lamp: Painter = (pen, _, seconds) => {
  ring(pen, "#58f0d028", 0.06, 6);
  glow(pen, "#38d8b8", 4, 0.35 + 0.06 * Math.sin(seconds * 5));
  box(pen, "#15201f", 0, 0, 0.44, 0.44);
  oval(pen, "#c4fff2", 0, 0, 0.14);
};

export const painters: Record<Kind, Painter> = {
  generator,
  hook,
  basement_hook: hook,
  gate,
  totem,
  chest,
  locker,
  crow,
  window: sill,
  pallet,
  hatch,
  snare,
  lamp,
};
