// Reads as much of a schema's text as decides what is on the wire. The server has checked it.
const declarations = /^(enum|struct|state|entity|input|options|message|request)$/i;
const int = (low, high) => ({ kind: "int", low, high });
const isWord = (token, ...words) => words.includes(token?.toLowerCase());

class Tokens {
  constructor(text) {
    this.all = text.match(/"[^"]*"|-?\d+(?:\.\d+)?(?:\/\d+)?|\.\.|[a-z]\w*|\S|\n/gi);
  }

  next = () => this.all.shift();
  take = (...words) => isWord(this.all[0], ...words) && this.next();

  until(...words) {
    const taken = [];
    while (!isWord(this.all[0], ...words)) taken.push(this.next());
    return taken;
  }

  number() {
    const [above, below = 1] = this.next().split("/");
    return above / below;
  }

  after(word) {
    this.take(word);
    return this.number();
  }
}

function readType(tokens) {
  const kind = tokens.next().toLowerCase();
  if (kind === "int") return int(tokens.number(), tokens.after(".."));
  if (kind === "float" && /^-?\d/.test(tokens.all[0]))
    return { kind: "stepped", low: tokens.number(), high: tokens.after(".."), step: tokens.after("step") };
  if (kind === "angle") return { kind, bits: tokens.after("bits") };
  if (kind === "ref") return { kind, to: tokens.next() };
  if (kind === "bool" || kind === "float") return { kind };
  if (!isWord(kind, "text", "bytes", "list", "map")) return { name: kind };
  const max = tokens.after("max");
  if (!tokens.take("of")) return { kind, max, item: int(0, 255) };
  const item = readType(tokens);
  if (!tokens.take("to")) return { kind, max, item };
  return { kind, max, item: struct([field("key", item), field("value", readType(tokens))]) };
}

const struct = (fields) => ({ kind: "struct", fields });
const field = (name, type, words = []) => ({ name, type, words });

function readFields(tokens) {
  const fields = [];
  for (tokens.take("{"); !tokens.take("}"); ) {
    if (tokens.take("\n", ";", ",")) continue;
    const names = tokens.until(":").filter((token) => /^\w/.test(token));
    tokens.next();
    const type = readType(tokens);
    const words = tokens.until("=", "\n", ";", ",", "}").map((word) => word.toLowerCase());
    tokens.until("\n", ";", ",", "}");
    fields.push(...names.map((name) => field(name, type, words)));
  }
  return struct(fields);
}

function readLines(text) {
  const tokens = new Tokens(text);
  const lines = [];
  while (tokens.all.length) {
    if (tokens.take("\n")) continue;
    const keyword = tokens.next().toLowerCase();
    const isDeclaration = declarations.test(keyword);
    const line = { keyword, head: tokens.until(isDeclaration ? "{" : "\n") };
    line.after = (word) => line.head[line.head.findLastIndex((token) => isWord(token, word)) + 1];
    line.has = (...words) => line.head.slice(keyword === "state" ? 0 : 1).some((token) => isWord(token, ...words));
    if (keyword === "enum") line.type = { kind: "enum", names: tokens.until("}").filter((token) => /^\w/.test(token)) };
    else if (isDeclaration) line.type = readFields(tokens);
    if (keyword === "request" && tokens.until("{")) line.reply = readFields(tokens);
    tokens.take("}");
    lines.push(line);
  }
  return lines;
}

/** What `ready` declares. */
function implied(lines, seats, hasTeams) {
  const has = (keyword) => lines.some((line) => line.keyword === keyword);
  const hasLoadout = lines.some(({ keyword, head }) => keyword === "struct" && isWord(head[0], "loadout"));
  const ready = `
    enum Stage { lobby, countdown, loading, playing }
    entity Lobby max 1 { stage: Stage; round, start_tick: int 0..2147483647 }
    entity Member max ${seats} {
      name: text max 32; bot, ready, loaded: bool
      ${hasLoadout ? `loadout: Loadout ${hasTeams ? "team" : ""}` : ""}
    }
    message Ready from client { ready: bool }
    message Loaded from client { round: int 0..2147483647 }
    ${hasLoadout ? "message Choose from client { loadout: Loadout }" : ""}`;
  return readLines(`${has("ready") ? ready : ""}\n`);
}

/** Each leaf has the `path` of names to it, and the modifiers of all the fields on that path. */
export function leavesOf(type, path = [], words = []) {
  if (type.kind !== "struct") return [{ path, type, words }];
  return type.fields.flatMap((one) => leavesOf(one.type, [...path, one.name], [...words, ...one.words]));
}

function resolve(type, named) {
  if (type.name) Object.assign(type, named.get(type.name));
  for (const inner of [type.item, ...(type.fields ?? []).map((one) => one.type)]) if (inner) resolve(inner, named);
}

export function parseSchema(text) {
  const lines = readLines(text);
  const all = (...keywords) => lines.filter(({ keyword }) => keywords.includes(keyword));
  const head = (keyword) => all(keyword)[0]?.head;
  const sizes = (head("match") ?? []).join(" ").split(",")[0].match(/(?<=^|vs )\d+/gi) ?? [];
  const seats = Number(head("seats")?.at(-1) ?? (sizes.reduce((sum, size) => sum + Number(size), 0) || 16));
  const teams = Number(head("teams")?.[0] ?? sizes.length);
  lines.push(...implied(lines, seats, teams > 0));

  const named = new Map(all("enum", "struct").map((line) => [line.head[0].toLowerCase(), line.type]));
  for (const { type, reply } of lines) for (const one of [type, reply]) if (one) resolve(one, named);

  const seat = (name) => field(name, int(-1, seats - 1));
  const term = field("term", int(0, 255));
  const entities = all("entity").map((line) => {
    const owned = line.has("owned") ? [term, seat("asker")] : [];
    line.type.fields.push(...owned, seat("owner"), field("team", int(-1, (teams || 256) - 1)));
    return { name: line.head[0], max: Number(line.after("max")), record: line.type };
  });
  const messages = all("message", "request").map((line) => {
    const to = line.has("to") && line.after("to");
    if (isWord(to || "", "seat")) line.type.fields.push(seat("to"));
    if (isWord(to || "", "all", "others", "team", "host", "seat")) line.type.fields.push(seat("from"));
    return { name: line.head[0], record: line.type, reply: line.reply, to };
  });
  const [state, input, options] = ["state", "input", "options"].map((keyword) => all(keyword)[0]?.type ?? struct([]));
  if (all("state")[0]?.has("owned")) state.fields.push(term);
  if (all("entity", "state").some((line) => line.has("owned")) || messages.some(({ to }) => isWord(to || "", "host", "lobby")))
    state.fields.push(seat("host"));
  return { entities, messages, state, input, options, rewinds: all("entity").some((line) => line.has("rewind")) };
}
