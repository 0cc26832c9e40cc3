// What the rules' numbers stand for: names, colours, and what the villagers have to say.

export interface Gear {
  name: string;
  level: number;
  colour: string;
}

export const armors: Partial<Record<number, Gear>> = {
  21: { name: "Cloth tunic", level: 1, colour: "#4f86d9" },
  22: { name: "Leather armour", level: 2, colour: "#a0622f" },
  23: { name: "Chain mail", level: 3, colour: "#8d99a8" },
  24: { name: "Plate armour", level: 4, colour: "#dbe4ee" },
  25: { name: "Red armour", level: 5, colour: "#d8363f" },
  26: { name: "Golden armour", level: 6, colour: "#f7c631" },
};

export const weapons: Partial<Record<number, Gear & { head?: "axe" | "ball" }>> = {
  60: { name: "Wooden sword", level: 1, colour: "#c8975a" },
  61: { name: "Steel sword", level: 2, colour: "#e6edf5" },
  65: { name: "Axe", level: 3, colour: "#cfd8e3", head: "axe" },
  64: { name: "Mace", level: 4, colour: "#9aa5b5", head: "ball" },
  66: { name: "Blue sword", level: 5, colour: "#5cc8ff" },
  62: { name: "Red sword", level: 6, colour: "#ff5a4d" },
  63: { name: "Golden sword", level: 7, colour: "#ffd83d" },
};

export const goods = { flask: 35, food: 36, chest: 37, firePotion: 38, cake: 39 } as const;
export const boss = 13;

const names: Partial<Record<number, string>> = {
  2: "Rat", 3: "Skeleton", 4: "Goblin", 5: "Ogre", 6: "Ghost", 7: "Crab", 8: "Bat", 9: "Wizard",
  10: "Floating eye", 11: "Snake", 12: "Skeleton soldier", 13: "Warlord", 14: "Dark knight",
  35: "Healing potion", 36: "Roast", 37: "Chest", 38: "Fire potion", 39: "Cake",
};

export interface Villager {
  name: string;
  colour: string;
  hat?: "helmet" | "crown" | "cone" | "brim";
  lines: string[];
}

const villager = (name: string, colour: string, hat: Villager["hat"], ...lines: string[]) =>
  ({ name, colour, hat, lines }) satisfies Villager;

const traveller = villager("Traveller", "#7a8f4a", "brim",
  "I came for a day. That was nine years ago.", "Every road here ends in something with teeth.");

export const villagers: Partial<Record<number, Villager>> = {
  40: villager("Guard", "#8b3fb0", "helmet",
    "Start on the rats. Everybody does.", "The farther from home, the harder they hit.",
    "If you fall, you wake at the last flag you passed."),
  41: villager("King", "#b3283c", "crown",
    "A warlord sits on my golden sword.", "Bring friends. He takes it personally."),
  43: villager("Farmer", "#e07aa0", "brim",
    "Clear out a whole nest, and a chest may turn up.", "Do mind the flowers."),
  44: villager("Baker", "#f1e6cf", undefined,
    "Nobody here locks a door. Have a look inside.", "Wounds mend if you keep out of trouble."),
  45: villager("Monk", "#7b5a3c", undefined,
    "Better armour makes for a longer life.", "Take what is in the chests. They fill again."),
  46: villager("Alchemist", "#2fa39a", "cone",
    "Red potions heal. Orange ones set you alight.", "While you burn, nothing can hurt you."),
  50: villager("Hermit", "#41508f", "cone",
    "The dead round here carry good chain mail.", "They do not lend it."),
  51: villager("Fisher", "#3b8fd0", "brim",
    "Crabs hoard axes. I have stopped asking why.", "Try the far end of the beach."),
  52: villager("Ranger", "#2f7a43", "brim",
    "Goblins are quick. Get a steel sword first.", "Bats never start it."),
  53: villager("Nomad", "#e9c27a", "cone",
    "Ogres sit on plate armour.", "Snakes sit on nothing, and resent it."),
  54: villager("Miner", "#c4622d", "helmet",
    "Past here, wear plate or make a will.", "The ghosts have red swords, and use them."),
  ...Object.fromEntries([42, 47, 48, 49, 55].map((kind) => [kind, traveller])),
};

const heights: Partial<Record<number, number>> = {
  2: 18, 3: 32, 4: 28, 5: 44, 6: 38, 9: 46, 10: 36, 12: 38, 13: 76, 14: 48,
};

/** Of its drawing, so that labels clear it. */
export const heightOf = (kind: number): number => heights[kind] ?? (villagers[kind] ? 38 : 24);

export const nameOf = (kind: number): string =>
  names[kind] ?? (armors[kind] ?? weapons[kind] ?? villagers[kind])?.name ?? "Trinket";
