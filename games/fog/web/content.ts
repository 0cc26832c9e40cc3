// What the ids mean to a player. The rules' numbers are in loadouts.c.
import type { Addon, Character, Deed, Item, Offering, Perk, Realm } from "./fog.generated";

export const killers = 0;
export const survivors = 1;

/** `team` is left out where both sides may choose it. */
export interface Entry {
  name: string;
  text: string;
  team?: number;
}

const survivor = (name: string, text: string): Entry => ({ name, text, team: survivors });
const killer = (name: string, text: string): Entry => ({ name, text, team: killers });

export const characters: Record<Character, Entry> = {
  tinker: survivor("Tinker", "Repairs 8% faster."),
  orderly: survivor("Orderly", "Heals 40% faster."),
  courier: survivor("Courier", "Vaults 25% faster."),
  birder: survivor("Birder", "Moves 60% faster when crouching."),
  gamekeeper: killer("Gamekeeper", "F sets one of 4 snares. Q listens for runners and workers."),
  ferryman: killer(
    "Ferryman",
    "F draws a veil: fast, silent and unseen, but harmless. Q sets one of 2 watching lamps.",
  ),
};

export const items: Record<Item, Entry> = {
  none: survivor("Nothing", "A chest may hold something."),
  dressing: survivor("Dressing", "F heals yourself. Q spends much of it on a burst of speed."),
  toolbox: survivor("Toolbox", "Hold F to repair 50% faster. Q sabotages a hook."),
  torch: survivor("Torch", "Hold F to blind the killer and free the carried; Q to see further."),
  key: survivor("Key", "Hold F to sense the killer. Q unlocks a closed hatch."),
};

export const addons: Record<Addon, Entry> = {
  spares: survivor("Spares", "Your item lasts 50% longer."),
  fine_make: survivor("Fine make", "Your item is 30% stronger."),
  light_frame: survivor("Light frame", "You move 3% faster while you hold an item."),
  deep_sack: killer("Deep sack", "You can place 2 more snares or lamps."),
  oiled_gear: killer("Oiled gear", "Your power works and recovers 50% faster."),
  soot: killer("Soot", "Snares and lamps show at half the distance."),
};

export const perks: Record<Perk, Entry> = {
  handy: survivor("Handy", "You repair 8% faster."),
  herbalist: survivor("Herbalist", "F heals yourself without a dressing, at half the speed."),
  soft_soles: survivor("Soft soles", "You leave a quarter of the tracks."),
  second_wind: survivor("Second wind", "Your rush after a blow lasts 70% longer."),
  kinship: survivor("Kinship", "You sense the other survivors within 36 m."),
  gooseflesh: survivor("Gooseflesh", "You sense the killer within 10 m, through walls."),
  eel: survivor("Eel", "You struggle free 30% faster."),
  blight: killer("Blight", "While its totem stands, generators that are left lose progress."),
  last_call: killer("Last call", "While its totem stands, powered gates make you 12% faster."),
  heavy_boot: killer("Heavy boot", "You break pallets and generators 50% faster and harder."),
  hush: killer("Hush", "Your heartbeat carries 35% less far."),
  fixation: killer("Fixation", "Every 30 s you glimpse your obsession."),
  bramble: killer("Bramble", "A window that you vault is blocked for 30 s."),
  rookery: killer("Rookery", "You hear startled crows from anywhere."),
  rust: killer("Rust", "Opening gates and sabotaging hooks go 30% slower."),
  creak: killer("Creak", "You hear lockers from anywhere."),
};

export const offerings: Record<Offering, Entry> = {
  none: { name: "Nothing", text: "The fog is owed nothing." },
  damp_peat: { name: "Damp peat", text: "The mist thickens." },
  dry_kindling: { name: "Dry kindling", text: "The mist thins." },
  acorn: { name: "Acorn", text: "Calls the woods." },
  roof_slate: { name: "Roof slate", text: "Calls the ruins." },
  bulrush: { name: "Bulrush", text: "Calls the marsh." },
  copper_coin: survivor("Copper coin", "Two more chests."),
  cut_rope: survivor("Cut rope", "One hook fewer."),
  red_thread: survivor("Red thread", "The survivors start together."),
  bent_key: killer("Bent key", "Two chests fewer."),
  iron_nail: killer("Iron nail", "Two more hooks."),
};

export const realms: Record<Realm, { name: string; soil: string; growth: string; mist: string }> = {
  woods: { name: "Harrow Wood", soil: "#3a4a34", growth: "#5f7c4a", mist: "#0a1216" },
  ruins: { name: "Cinder Priory", soil: "#4b463d", growth: "#77744f", mist: "#100f17" },
  marsh: { name: "Eelgrass Fen", soil: "#2f4846", growth: "#66895f", mist: "#081417" },
};

export const deeds: Record<Deed, string> = {
  none: "",
  repair: "Repair",
  open_gate: "Open the gate",
  cleanse: "Break the totem",
  search: "Search",
  heal: "Heal",
  mend: "Heal yourself",
  rescue: "Rescue",
  sabotage: "Sabotage",
  disarm: "Disarm",
  hide: "Hide",
  emerge: "Come out",
  drop: "Drop the pallet",
  jump: "Escape",
  unlock: "Unlock the hatch",
  vault: "Vault",
  lift: "Pick up",
  hang: "Hook",
  kick: "Damage",
  smash: "Break the pallet",
  rummage: "Search the locker",
  shut: "Close the hatch",
  set_snare: "Set a snare",
  listen: "Listen",
  veil: "Draw the veil",
  unveil: "Unveil",
  set_lamp: "Set a lamp",
};

/** The colours of each part of a skin, by team. */
export const skins = [
  {
    head: ["#d9d2bd", "#8a8f96", "#a8552f", "#23232a"],
    body: ["#55232a", "#2b3446", "#3d3a28", "#42294a"],
    item: ["#c9d1d9", "#b9733c", "#e3dcc4", "#5d6675"],
  },
  {
    head: ["#4a2f1d", "#dcb75c", "#a5452a", "#1d1b20"],
    body: ["#e0a93b", "#4f9fd1", "#69b578", "#d9d4c7"],
    item: ["#2f4468", "#4d3b2a", "#26262b", "#76343a"],
  },
] as const;
