// The mobs, by kind. As with people, the origin is on the ground and they look to the right.
import type { Brush } from "./brush";
import { drawPerson, type Person, type Pose } from "./figures";

type Drawing = (brush: Brush, pose: Pose) => void;

const bone = "#ece7d6";

const upright = (size: number, person: Person): Drawing => (brush, pose) => {
  brush.pen.scale(size, size);
  drawPerson(brush, person, pose);
  if (person.skin !== bone) return;
  for (const x of [-0.5, 2, 4.5]) brush.box("#2a2030", x, -18.6, 0.9, 2.4);
  for (const y of [-14.5, -12]) brush.box(bone, -4, y, 9, 1.3);
};

const rat: Drawing = (brush, { seconds }) => {
  brush.line("#e59aa5", 1.8, -9, -4, -15, -5, -18, -10 + 2 * Math.sin(seconds * 5));
  for (const x of [-5, 4]) brush.oval("#e59aa5", x, 0, 2.5, 1.4);
  brush.oval("#776b70", -1, -6, 10, 6.5);
  brush.shape("#8a7e83", 3, -13, 16, -5, 4, -2);
  brush.oval("#e59aa5", 4, -13, 3.2);
  brush.oval("#e59aa5", 15.5, -5, 1.5);
  brush.oval("#c4162e", 9, -7.5, 1.2);
};

const crab: Drawing = (brush, { seconds }) =>
  brush.twice(() => {
    const wave = Math.sin(seconds * 4) * 1.5;
    for (const y of [0, 4]) brush.line("#b5392a", 2, 7, -8 + y, 13, -8 + y, 15 - y / 2, -3 + y);
    brush.oval("#e4553c", 0, -8, 11, 7.5);
    brush.shape("#f0704f", 9, -11, 8, -21 + wave, 13, -17, 16, -22 + wave, 18, -13);
    brush.oval("#fff", 3.5, -16, 2.6);
    brush.oval("#2a2030", 3.5, -16, 1.2);
  });

const bat: Drawing = (brush, { seconds }) =>
  brush.twice(() => {
    const tip = -21 + 7 * Math.sin(seconds * 14);
    brush.shape("#54397a", 2, -21, 11, tip - 5, 20, tip, 13, tip + 3, 9, -13, 2, -14);
    brush.oval("#3b2758", 0, -17, 5.5, 6.5);
    brush.shape("#3b2758", 1, -22, 5, -28, 5, -19);
    brush.oval("#ffd83d", 2.2, -18, 1.2);
  });

const snake: Drawing = (brush, { seconds }) => {
  const sway = 2 * Math.sin(seconds * 4);
  brush.oval("#4b7d2c", -2, -3, 12, 5);
  brush.oval("#64a23a", -2, -7, 9, 4.5);
  brush.line("#74b845", 6, 2, -7, -2 + sway, -15, 2 + sway, -22);
  brush.line("#e3324b", 1.2, 9 + sway, -22, 15 + sway, -21);
  brush.oval("#74b845", 5 + sway, -23, 6.5, 4.2);
  brush.oval("#2a2030", 6.5 + sway, -24.5, 1.2);
};

const eye: Drawing = (brush, { seconds }) => {
  brush.pen.translate(0, 2 * Math.sin(seconds * 3));
  for (const x of [-6, 0, 6])
    brush.line("#a83a6b", 2.4, x, -14, x * 1.3 + 2 * Math.sin(seconds * 5 + x), -3);
  brush.oval("#c94f82", 0, -21, 12);
  brush.oval("#fff4ec", 1, -21, 9.5, 8);
  brush.oval("#e8a020", 3, -21, 5);
  brush.oval("#2a2030", 3.5, -21, 1.8, 4);
};

const ghost: Drawing = (brush, { seconds }) => {
  brush.pen.translate(0, 2 * Math.sin(seconds * 2.5) - 2);
  brush.pen.globalAlpha *= 0.85;
  brush.oval("#cdeaf5", 0, -24, 10);
  brush.shape("#cdeaf5", -10, -24, 10, -24, 11, -2, 5, -7, 0, -1, -5, -7, -13, -2);
  for (const x of [0, 6]) brush.oval("#23305c", x, -24, 2, 3);
  brush.oval("#23305c", 3, -16, 2, 2.6);
};

const undead = { skin: bone, colour: "#4a4452" };
const glaring = { hat: "horns", eyes: "#ff3b30" } as const;

export const creatures: Partial<Record<number, Drawing>> = {
  2: rat,
  3: upright(1, { ...undead, weapon: 61 }),
  4: upright(0.82, { colour: "#7a5232", skin: "#9bd14a", hat: "ears", weapon: 60 }),
  5: upright(1.4, { colour: "#6b4527", skin: "#8fa383", hat: "ears", weapon: 64 }),
  6: ghost,
  7: crab,
  8: bat,
  9: upright(1.05, { colour: "#6a35b5", skin: "#c9bfdc", hat: "cone", eyes: "#ff3b30" }),
  10: eye,
  11: snake,
  12: upright(1.12, { ...undead, hat: "helmet", hatColour: "#8c6b3a", weapon: 65 }),
  13: upright(2, { ...glaring, colour: "#7d1626", skin: "#211a26", weapon: 63 }),
  14: upright(1.25, { ...glaring, colour: "#33364d", skin: "#15131c", weapon: 62 }),
};
