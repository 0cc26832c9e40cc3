// People and things. The origin is between the feet, and a figure looks to the right.
import type { Brush } from "./brush";
import { armors, goods, villagers, weapons, type Villager } from "./kinds";

export interface Pose {
  /** Runs on and on, for what never keeps still. */
  seconds: number;
  /** From -1 to 1 while walking. */
  stride: number;
  /** From 0 up to 1 and back during a blow. */
  swing: number;
}

export interface Person {
  colour: string;
  skin?: string;
  eyes?: string;
  hat?: Villager["hat"] | "hair" | "horns" | "ears";
  hatColour?: string;
  weapon?: number;
}

const gold = "#f7c631";

/** The origin is the grip, and the tip points up. */
export function drawWeapon(brush: Brush, kind: number): void {
  const { colour = gold, level = 1, head } = weapons[kind] ?? {};
  const tip = -15 - level * 1.4;
  brush.line("#5d3a1e", 2.6, 0, 3, 0, head ? tip : -3);
  if (head === "axe") return brush.shape(colour, -2, -18, 8, -22, 10, -15, 8, -8, -2, -13);
  if (head === "ball") {
    brush.line(colour, 2, -7, tip, 7, tip, 0, tip, 0, tip - 7);
    return brush.oval(colour, 0, tip, 5);
  }
  brush.shape("#00000050", -3, -3, -3, tip + 3, 0, tip - 1.5, 3, tip + 3, 3, -3);
  brush.shape(colour, -2.2, -3, -2.2, tip + 3, 0, tip, 2.2, tip + 3, 2.2, -3);
  brush.line("#b8862b", 2.2, -4, -3, 4, -3);
}

function drawHat(brush: Brush, { hat, colour, hatColour = colour, skin }: Person): void {
  if (hat === "horns") brush.twice(() => brush.shape("#efe6d0", 5, -29, 13, -39, 9, -25));
  if (hat === "helmet" || hat === "horns") {
    brush.box(hatColour, -8.5, -32, 17, 8, 5);
    brush.box(hatColour, -8.5, -28, 5, 11, 2);
    brush.box("#00000030", -8.5, -25.5, 17, 1.5);
  } else if (hat === "crown") {
    brush.shape(gold, -8, -27, -9, -37, -4, -32, 0, -39, 4, -32, 9, -37, 8, -27);
  } else if (hat === "cone") {
    brush.shape(hatColour, -12, -25, -6, -29, -3, -44, 6, -29, 12, -25);
  } else if (hat === "brim") {
    brush.oval("#d9b45c", 0, -27, 13, 3);
    brush.box("#e8c873", -6, -34, 12, 8, 4);
  } else if (hat === "ears") {
    brush.twice(() => brush.shape(skin ?? colour, 6, -26, 16, -29, 7, -19));
  } else if (hat === "hair") {
    brush.box(hatColour, -8.5, -32, 16.5, 7, 5);
    brush.box(hatColour, -8.5, -28, 4.5, 8, 2);
  }
}

export function drawPerson(brush: Brush, person: Person, { stride, swing }: Pose): void {
  const { colour, skin = "#f5c9a0", eyes = "#2a2030", weapon } = person;
  for (const side of [-1, 1]) brush.box("#3d3040", side * (3 + stride * 2) - 2.5, -7, 5, 8, 2);
  brush.box("#00000050", -8.3, -18.8, 16.6, 14.6, 5);
  brush.box(colour, -7.5, -18, 15, 13, 4);
  brush.box("#00000040", -7.5, -10, 15, 2);
  brush.oval(skin, -7 - stride * 2, -11, 2.6);
  brush.box(skin, -7.5, -30, 15, 14, 6);
  for (const x of [0, 4.6]) brush.oval(eyes, x, -22, 1.3, 1.8);
  drawHat(brush, person);
  brush.at(8, -11, () => {
    brush.pen.rotate(0.35 + swing * 1.7);
    if (weapon) drawWeapon(brush, weapon);
    brush.oval(skin, 0, 0, 2.6);
  });
}

const hairs = ["#6b3f20", "#e8b84a", "#2c2430", "#c9542c", "#b9bcc6"];

export function heroIn(armor: number, weapon: number, seat: number): Person {
  const { colour = gold, level = 1 } = armors[armor] ?? {};
  if (level >= 3) return { colour, weapon, hat: level >= 5 ? "horns" : "helmet" };
  return { colour, weapon, hat: "hair", hatColour: hairs[seat % hairs.length] };
}

function drawChest(brush: Brush): void {
  brush.box("#5d3a1e", -13, -20, 26, 21, 4);
  brush.box("#a3672f", -12, -19, 24, 8, 3);
  brush.box("#8a5426", -12, -9, 24, 9, 1);
  for (const x of [-9, 6]) brush.box(gold, x, -20, 3, 21);
  brush.box(gold, -2.5, -13, 5, 6, 1);
}

function drawItem(brush: Brush, kind: number): void {
  const armor = armors[kind];
  if (weapons[kind]) {
    brush.pen.translate(-6, -4);
    brush.pen.rotate(0.7);
    drawWeapon(brush, kind);
  } else if (armor) {
    const half = [-1, -17, 4, -20, 12, -15, 10, -10, 7, -12, 7, -2, -1, -2];
    brush.twice(() => brush.shape(armor.colour, ...half));
    brush.box("#00000040", -7, -7, 14, 2);
  } else if (kind === goods.food) {
    brush.line("#fff3dc", 3.5, 0, -9, 9, -16);
    brush.oval("#b2572a", -3, -8, 8, 6.5);
  } else if (kind === goods.cake) {
    brush.box("#e8b877", -9, -11, 18, 9, 2);
    brush.box("#fff0f4", -10, -14, 20, 5, 2);
    brush.oval("#e3324b", 0, -16, 2.5);
  } else {
    brush.box("#dff2ff", -2.5, -20, 5, 8);
    brush.box("#8a5426", -3, -22, 6, 3, 1);
    brush.oval("#dff2ff", 0, -9, 7.5);
    brush.oval(kind === goods.flask ? "#e8304f" : "#ff961f", 0, -8.5, 6);
    brush.oval("#ffffffa0", -2.5, -11, 1.6);
  }
}

/** A villager, a chest or an item. */
export function drawThing(brush: Brush, kind: number, pose: Pose): void {
  const villager = villagers[kind];
  if (villager) return drawPerson(brush, { ...villager, hat: villager.hat ?? "hair" }, pose);
  if (kind === goods.chest) return drawChest(brush);
  brush.oval("#fff6c048", 0, -11, 14 + Math.sin(pose.seconds * 4));
  brush.pen.translate(0, 1.5 * Math.sin(pose.seconds * 3) - 1);
  drawItem(brush, kind);
}

export function drawFlag(brush: Brush, isOwn: boolean, seconds: number): void {
  const flap = 2 * Math.sin(seconds * 4);
  brush.oval("#00000030", 0, 0, 6, 2.5);
  brush.line("#5d3a1e", 2.4, 0, 0, 0, -32);
  brush.shape(isOwn ? gold : "#e9edf2", 1, -32, 17, -27 + flap, 1, -20);
}
