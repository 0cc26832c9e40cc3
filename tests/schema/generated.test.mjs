// Runs `roomtick gen` and `roomtick check` as a user would, and compiles what they write.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));
const binary = resolve(process.env.ROOMTICK ?? join(root, "build/roomtick"));
const kitchen = fs.readFileSync(join(root, "tests/schema/kitchen.schema"), "utf8");
const scratch = fs.mkdtempSync(join(tmpdir(), "roomtick-schema-"));
process.on("exit", () => fs.rmSync(scratch, { recursive: true }));

// What the header and the module must hold as the schema: no comments, indentation or blank lines.
const stripped = (schema) => schema.replace(/ *#[^\n]*/g, "").replace(/\n\s+/g, "\n").trimStart();
const kitchenText = stripped(kitchen);

// Types that are named like JavaScript's, and text that is special in some language.
const awkward = `game game
struct Map { Type: bool; constructor: bool }
enum Uint8Array { default, Game }
entity Game max 1 { map: map max 1 of Uint8Array to Map; data: bytes max 1 } # a backslash \\
state {
    text: text max 40 = "???/ \u202e \u2028 \${x} \\"  # \u202e @ts-expect-error */ ??/
}
`;

function folder(files) {
  const cwd = fs.mkdtempSync(join(scratch, "case-"));
  const path = (name) => join(cwd, name);
  const write = (name, text) => fs.writeFileSync(path(name), text);
  const run = (program, words, input) => {
    const result = spawnSync(program, words, { cwd, input, encoding: "utf8" });
    assert.ifError(result.error);
    return result;
  };
  const succeed = (...call) => {
    const result = run(...call);
    assert.equal(result.status, 0, `${call[0]}: ${result.stdout}${result.stderr}`);
    return result.stdout;
  };
  for (const [name, text] of Object.entries(files)) write(name, text);
  return {
    path,
    write,
    succeed,
    read: (name) => fs.readFileSync(path(name), "utf8"),
    list: (name = ".") => fs.readdirSync(path(name)).sort(),
    roomtick: (...words) => succeed(binary, words),
    refusal(status, ...words) {
      const result = run(binary, words);
      assert.equal(result.status, status, result.stderr);
      return result.stderr;
    },
  };
}

test("gen names its files after the game, and writes them where it is told", () => {
  const at = folder({ "a.schema": "game Dots" });
  at.roomtick("gen", "a.schema", "--out", "deep/er");
  assert.deepEqual(at.list("deep/er"), ["dots.h", "dots.ts"]);
  at.roomtick("gen", "a.schema", "--c", "only/x.h");
  at.roomtick("gen", "a.schema", "--out=only", "--ts", "y.ts");
  assert.deepEqual(at.list("only"), ["x.h", "y.ts"]);
  assert.deepEqual(at.list(), ["a.schema", "deep", "only"]);
  fs.renameSync(at.path("a.schema"), at.path("deep/a.schema"));
  at.roomtick("gen", "deep/a.schema");
  assert.deepEqual(at.list("deep"), ["a.schema", "dots.h", "dots.ts", "er"]);
});

test("gen touches a file only when its text changes", () => {
  const at = folder({ "a.schema": "game dots" });
  at.roomtick("gen", "a.schema");
  fs.utimesSync(at.path("dots.h"), 1, 1);
  at.write("a.schema", "\ufeff# saved on Windows\r\n\r\n\tgame\tdots \r\n");
  at.roomtick("gen", "a.schema");
  assert.equal(fs.statSync(at.path("dots.h")).mtimeMs, 1000);
  at.write("a.schema", "game dots\nstate { fresh: bool }");
  at.roomtick("gen", "a.schema");
  assert.match(at.read("dots.h"), /bool fresh;/);
});

test("gen writes nothing when a file is not its own or an argument is wrong", () => {
  const at = folder({ "a.schema": "game dots", "dots.ts": "my own work" });
  assert.match(at.refusal(1, "gen", "a.schema"), /^roomtick: .*dots\.ts.*did not make it.*\n$/);
  assert.match(at.refusal(1, "gen", "a.schema", "--c", "a.schema"), /did not make it/);
  assert.match(at.refusal(1, "gen", "a.schema", "--c", "."), /not a plain file/);
  assert.match(at.refusal(1, "gen", "a.schema", "--out", "dots.ts"), /Not a directory/);
  assert.match(at.refusal(2, "gen", "a.schema", "--c", "x", "--ts", "x"), /same file/);
  assert.match(at.refusal(2, "gen", "a.schema", "--out="), /write --out DIR/);
  assert.deepEqual(at.list(), ["a.schema", "dots.ts"]);
  assert.equal(at.read("dots.ts"), "my own work");
});

test("gen and check refuse the same schemas", () => {
  const at = folder({
    "wrong.schema": "game g\nstate { hp: int }",
    "clash.schema": "game g\nenum A { COUNT }",
    "long.schema": "game g" + "\n".repeat(300000),
  });
  for (const command of ["gen", "check"]) {
    assert.match(at.refusal(1, command, "wrong.schema"), /^wrong\.schema:2:13: .*\^ write/s);
    assert.match(at.refusal(1, command, "clash.schema"), /^clash\.schema:2:10: .*`A_COUNT`/);
    assert.match(at.refusal(1, command, "long.schema"), /at most 262144 bytes/);
    assert.match(at.refusal(1, command, "none.schema"), /^roomtick: cannot read none.*\n$/);
    assert.match(at.refusal(1, command, "."), /cannot read \.: Is a directory/);
    assert.match(at.refusal(2, command), /--help/);
  }
  assert.equal(at.list().length, 3);
});

test("check names each change that breaks old clients", () => {
  const at = folder({
    old: "game g\nstate { a, b: bool }",
    new: "game g\nstate { c, b, a: bool }",
    bad: "game g\nstate { a: float }",
  });
  assert.equal(at.roomtick("check", "old"), "old is valid\n");
  assert.match(at.roomtick("check", "new", "old"), /can play/);
  assert.equal(
    at.refusal(1, "check", "bad", "old"),
    "bad: `State.a` is a float on the server and a bool in the client\n" +
      "bad: `State.b` is missing on the server\n",
  );
  assert.match(at.refusal(1, "check", "new", "none"), /cannot read none/);
});

// A game, and an engine that only prints how the typed calls reach it.
const kitchenGame = String.raw`
#include <stdio.h>

static Ship ship;
static void *called(const char *name, uint32_t type, int argument)
{
    printf("%s %u %d\n", name, type, argument);
    return &ship;
}
void *rt_spawn(rt_room *r, uint32_t t, rt_seat s) { (void)r; return called("spawn", t, s); }
void *rt_get(rt_room *r, uint32_t t, rt_id id) { (void)r; return called("get", t, (int)id); }
void *rt_owned(rt_room *r, uint32_t t, rt_seat s) { (void)r; return called("owned", t, s); }
static void *launch(const rt_step *s, uint32_t t) { return called("launch", t, (int)s->tick); }
void rt_send(rt_room *r, rt_to to, uint32_t t, const void *m)
{
    (void)r, (void)m, called("send", t, (int)to.which);
}
rt_result rt_client_send(rt_client *c, uint32_t t, const void *m, uint32_t *number)
{
    (void)c, (void)m, called("client", t, number != NULL);
    return RT_OK;
}

static void join(rt_room *room, rt_seat seat) { Flag_spawn(room, seat); }
static void move(Flag *flag, const Step *step) { (void)flag, Flag_launch(step); }
static void buy(rt_room *room, rt_seat from, const Buy *request, BuyReply *reply)
{
    *Pack_items_put(&reply->pack, request->item) = request->count;
    Ship_of(room, from);
}
RT_GAME(.join = join, .move_Flag = move, .on_Buy = buy)

int main(void)
{
    static State state;
    static Buy request = {Item_gem, 3};
    static BuyReply reply;
    static Boom boom;
    static Ping ping;
    struct engine_rules {
        rt_room_rules room;
        rt_entity_rules entities[2];
        rt_request_rule handlers[3];
    } const *rules = (const struct engine_rules *)rt_this_game.rules;
    rt_step step = {0, 9, NULL, launch, NULL};
    rules->room.join(NULL, 5);
    rules->entities[1].move(NULL, &step);
    rules->handlers[1](NULL, 6, &request, &reply);
    Flag_get(NULL, 7);
    Boom_send(NULL, rt_to_seat(8), &boom);
    Ping_post(NULL, &ping);
    Buy_ask(NULL, &request, &step.tick);

    assert(*Pack_items_find(&reply.pack, Item_gem) == 3 && !Pack_items_find(&reply.pack, Item_key));
    *State_scores_put(&state, "bo") = 2;
    *State_scores_put(&state, "al") = 1;
    assert(State_scores_remove(&state, "al") && state.scores.items[0].value == 2);
    rt_text_copy(State_names_put(&state, -4), 7, "cy");
    assert(state.names.items[0].key == -4 && State_names_find(&state, -4)[1] == 'y');
    Point point = {1, 2};
    State_routes_Value *route = State_routes_put(&state, 40);
    assert(RT_PUSH(*route, point) && state.routes.items[0].value.items[0].y == 2);
    fputs(rt_this_game.schema, stdout);
    return 0;
}
`;
const kitchenCalls =
  "spawn 1 5\nlaunch 1 9\nowned 0 6\nget 1 7\nsend 1 8\nclient 3 0\nclient 2 1\n";

const heat = fs.readFileSync(join(root, "tests/ready/heat.schema"), "utf8");
const heatGame = `#include "heat.h"
static void answer(rt_room *room, const rt_answer *given)
{
    RT_WRITE(room, Loadout, given->player, "worn", &Member_of(room, 0)->loadout, RT_ANY_VERSION, 0);
}
static void start(rt_room *room) { RT_READ(room, Loadout, RT_WHOLE_GAME, "worn", Stage_playing); }
static void choose(rt_room *room, rt_seat from, const Choose *message)
{
    Member_of(room, from)->ready = message->loadout.boots > 0;
}
RT_GAME(.answer = answer, .start = start, .on_Choose = choose)
`;

test("check knows what `ready` declares, and that older clients cannot get ready", () => {
  const at = folder({
    old: "game g",
    new: "game g\nready 5s",
    clash: "game g\nready 5s\nstruct Stage_lobby { a: bool }",
  });
  assert.match(at.refusal(1, "check", "new", "old"), /`Ready` is missing in the client/);
  assert.match(at.refusal(1, "check", "old", "new"), /`Lobby` is missing on the server/);
  assert.match(at.refusal(1, "check", "clash"), /^clash:3:8: .*`Stage_lobby`/);
});

test("the header has the parser's layout, and works in C and C++", async (t) => {
  const at = folder({ kitchen, awkward, bare: "game bare", heat });
  for (const schema of ["kitchen", "awkward", "bare", "heat"]) at.roomtick("gen", schema);
  const includes = [`-I${root}include`, `-I${root}src`];
  const sources = ["src/base", "src/schema"].flatMap((layer) =>
    fs
      .readdirSync(join(root, layer))
      .filter((name) => name.endsWith(".c"))
      .map((name) => join(root, layer, name)),
  );
  at.succeed("gcc", ["-D_GNU_SOURCE", ...includes, "-c", ...sources]);
  const objects = at.list().filter((name) => name.endsWith(".o"));
  const printer = join(root, "tests/schema/print_layout.c");
  at.succeed("gcc", [...includes, printer, ...objects, "-lm", "-o", "layout"]);
  const layout = at.succeed(at.path("layout"), [], kitchen);
  assert.match(layout, /offsetof\(State, shelves\.items\[1\]\.value\.items\[1\]\.key\)/);
  at.write("kitchen.c", `#include "kitchen_sink.h"\n${layout}${kitchenGame}`);
  at.write("awkward.c", '#include "game.h"\nRT_GAME(.create = NULL)\n');
  at.write("heat.c", heatGame);
  at.write("bare.c", '#include "bare.h"\nRT_GAME(.create = NULL)\n');

  for (const [compiler, language, standard] of [
    ["gcc", "c", "c11"],
    ["clang", "c", "c11"],
    ["g++", "c++", "c++17"],
  ]) {
    await t.test(compiler, () => {
      const flags = [`-std=${standard}`, "-Wall", "-Wextra", "-Werror", includes[0]];
      const compile = (...words) => at.succeed(compiler, [...flags, ...words]);
      compile(...objects, "-x", language, "kitchen.c", "-lm", "-o", "kitchen-game");
      assert.equal(at.succeed(at.path("kitchen-game"), []), kitchenCalls + kitchenText);
      compile("-x", language, "awkward.c", "-fsyntax-only");
      compile("-x", language, "heat.c", "-fsyntax-only");
      compile("-x", language, "bare.c", "-shared", "-fPIC", "-fvisibility=hidden", "-o", "bare.so");
      assert.match(at.succeed("nm", ["-D", "bare.so"]), / [DR] rt_this_game\n/);
    });
  }
});

const tsc = [".", "web", "bench"]
  .map((place) => join(root, place, "node_modules/.bin/tsc"))
  .find((path) => fs.existsSync(path));
const typedUse = `
import { KitchenSink, type Ship } from "./kitchen_sink.js";
import { Game, type Game as Entity } from "./game.js";
type Types = NonNullable<typeof KitchenSink.types>;
export const count = (reply: Types["requests"]["Buy"]["reply"]): number | undefined =>
  reply.pack.items.get("gem");
export const owner = (ship: Types["entities"]["Ship"]): number => ship.owner + ship.skin.byteLength;
export const flag = (game: Entity): boolean | undefined => game.map.get("default")?.Type;
// @ts-expect-error no such item
export const wrong = (ship: Ship) => ship.pack.items.get("axe");
// @ts-expect-error the server sends this one
export type Wrong = Types["fromClient"]["Boom"];
console.log(JSON.stringify([KitchenSink.name, KitchenSink.schema, Game.schema]));
`;

test("the module passes strict tsc", { skip: !tsc && "TypeScript is not installed" }, () => {
  const at = folder({
    kitchen,
    awkward,
    "package.json": '{ "type": "module" }',
    "use.ts": typedUse,
    "sdk.d.ts": `declare module "roomtick" {
      export interface Game<T> {
        name: string; schema: string; predicted?: boolean; types?: T;
        smooth?: Record<string, (entity: any, floats: Float32Array, at: number) => void>;
      }
    }`,
  });
  at.roomtick("gen", "kitchen");
  at.roomtick("gen", "awkward");
  const flags = "--strict --noUnusedLocals --isolatedModules --skipLibCheck --target es2022";
  at.succeed(tsc, [...flags.split(" "), "--module", "node16", "use.ts", "sdk.d.ts"]);
  assert.deepEqual(JSON.parse(at.succeed(process.execPath, ["use.js"])), [
    "kitchen_sink",
    kitchenText,
    stripped(awkward),
  ]);
});
