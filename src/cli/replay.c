#include "cli/replay_code.h"
#include "net/url.h"
#include "replay/room_json.h"
#include "replay/theatre.h"
#include "schema/tokens.h"
#include "server/library.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

typedef struct request {
    const char *path, *tick_text, *host;
    bool json, verify, serve;
    double port;
    uint32_t tick;
    bool to_end;
} request;

static int print_json(json_t *json)
{
    bool good =
        json_dumpf(json, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | RT_JSON_FLOATS) == 0 &&
        puts("") >= 0 && fflush(stdout) == 0;
    json_decref(json);
    return good ? 0 : rt_complain(RT_EXIT_FAILURE, "cannot write the output");
}

/* ---- Describing ---- */

static const char *kind_name(rt_event_kind kind)
{
    static const char *const names[RT_EVENT_KINDS] = {
        [RT_EVENT_TICK] = "tick",       [RT_EVENT_TIME] = "timer",   [RT_EVENT_JOIN] = "join",
        [RT_EVENT_LEAVE] = "leave",     [RT_EVENT_AWAY] = "away",    [RT_EVENT_BACK] = "back",
        [RT_EVENT_MESSAGE] = "message", [RT_EVENT_CLOSE] = "close",  [RT_EVENT_CREATE] = "create",
        [RT_EVENT_APPLY] = "join",      [RT_EVENT_ANSWER] = "answer"};
    return kind < RT_EVENT_KINDS && names[kind] ? names[kind] : "event";
}

static json_t *description_of(const rt_replay *replay)
{
    json_t *codes = json_array(), *players = json_array(), *tombstones = json_array();
    for (uint32_t i = 0; i < replay->codes.count; i++)
        json_array_append_new(
            codes,
            json_pack("{so sI}", "hash", json_sprintf("%016" PRIx64, replay->codes.items[i].hash),
                      "first_tick", (json_int_t)replay->codes.items[i].first_tick));
    for (uint32_t i = 0; i < replay->names.count; i++)
        json_array_append_new(players, json_string(replay->names.items[i]));
    for (uint32_t i = 0; i < replay->tombstones.count; i++) {
        const rt_tombstone *stone = &replay->tombstones.items[i];
        json_array_append_new(tombstones,
                              json_pack("{sI sI ss}", "event", (json_int_t)stone->event, "tick",
                                        (json_int_t)stone->tick, "kind", kind_name(stone->kind)));
    }
    return json_pack(
        "{si ss sI si sI sI sI sI so so so sI sI si sI sb sb}", "version", RT_REPLAY_VERSION,
        "game", replay->game, "room", (json_int_t)replay->room, "tick_hz", (int)replay->tick_hz,
        "first_tick", (json_int_t)replay->first_tick, "last_tick", (json_int_t)replay->last_tick,
        "duration_ms", (json_int_t)(replay->last_ms - replay->first_ms), "events",
        (json_int_t)replay->events, "players", players, "code", codes, "tombstones", tombstones,
        "gaps", (json_int_t)replay->gaps, "rollbacks", (json_int_t)replay->rollbacks, "keyframes",
        (int)replay->keyframes.count, "bytes", (json_int_t)replay->file.size, "truncated",
        replay->is_cut, "fault", replay->ends_in_fault);
}

static int describe(const rt_replay *replay)
{
    uint64_t seconds = (replay->last_ms - replay->first_ms) / 1000;
    printf("game       %s\nroom       %" PRIu64 "\n", replay->game, replay->room);
    printf("ticks      %u to %u\n", replay->first_tick, replay->last_tick);
    printf("duration   %" PRIu64 ":%02u\n", seconds / 60, (unsigned)(seconds % 60));
    printf("events     %" PRIu64 "\nsize       %zu bytes\n", replay->events, replay->file.size);
    for (uint32_t i = 0; i < replay->codes.count; i++)
        printf("code       %016" PRIx64 " from tick %u\n", replay->codes.items[i].hash,
               replay->codes.items[i].first_tick);
    for (uint32_t i = 0; i < replay->names.count; i++)
        printf("player     %s\n", replay->names.items[i]);
    for (uint32_t i = 0; i < replay->tombstones.count; i++) {
        const rt_tombstone *stone = &replay->tombstones.items[i];
        printf("tombstone  event %" PRIu64 ", a %s at tick %u\n", stone->event,
               kind_name(stone->kind), stone->tick);
    }
    if (replay->gaps || replay->rollbacks)
        printf("gaps       %" PRIu64 "\nrollbacks  %" PRIu64 "\n", replay->gaps, replay->rollbacks);
    printf("ending     %s\n", replay->is_cut          ? "truncated, or still being recorded"
                              : replay->ends_in_fault ? "a fault in the last event"
                                                      : "whole");
    return 0;
}

/* ---- Running ---- */

static int print_state(const request *asked, rt_playback *playback)
{
    const rt_replay *replay = playback->replay;
    rt_playback_seek(playback, asked->to_end ? UINT32_MAX : asked->tick);
    if (playback->failed)
        return rt_complain(RT_EXIT_FAILURE, "%s: %s", asked->path, playback->error.text);
    uint32_t reached = playback->room->tick;
    if (asked->to_end || reached == asked->tick)
        return print_json(rt_room_json(playback->room));
    return rt_complain(RT_EXIT_FAILURE, "%s does not hold tick %u; %s tick %u", asked->path,
                       asked->tick,
                       reached < asked->tick              ? "it ends at"
                       : asked->tick < replay->first_tick ? "it starts at"
                                                          : "after a gap it goes on at",
                       reached);
}

static void print_log(void *context, const char *line)
{
    (void)context;
    fprintf(stderr, "%s\n", line);
}

static int verify(const request *asked, rt_playback *playback)
{
    playback->verifies = true;
    playback->hooks.log = print_log;
    rt_playback_rewind(playback);
    while (rt_playback_step(playback))
        continue;
    if (playback->failed)
        return rt_complain(RT_EXIT_FAILURE, "%s: %s", asked->path, playback->error.text);
    /* What failed on the server may have been `save`, after the event. */
    uint64_t hash = rt_room_hash(playback->room);
    if (playback->replay->ends_in_fault)
        rt_complain(0, "the last event failed on the server, but not here; try a build with "
                       "-fsanitize=address, with --game and --any-code");
    if (asked->json)
        return print_json(
            json_pack("{sb sI sI sI so sb}", "verified", true, "events",
                      (json_int_t)playback->events, "hashes", (json_int_t)playback->hashes,
                      "last_tick", (json_int_t)playback->room->tick, "state_hash",
                      json_sprintf("%016" PRIx64, hash), "truncated", playback->replay->is_cut));
    printf("verified: %" PRIu64 " events up to tick %u, and all %" PRIu64 " hashes agree\n",
           playback->events, playback->room->tick, playback->hashes);
    return 0;
}

static void print_url(const char *url)
{
    printf("Roomtick is serving at %s\n", url);
    fflush(stdout);
}

static int serve(const request *asked, const rt_replay *replay, const rt_code_search *search)
{
    rt_error error;
    rt_theatre_desc desc = {rt_show_create(replay, search->rules.items, &error),
                            search->rules.items[0]->schema,
                            rt_find_page(search, replay),
                            asked->host,
                            (uint16_t)asked->port,
                            print_url};
    if (!desc.show)
        return rt_complain(RT_EXIT_FAILURE, "%s: %s", asked->path, error.text);
    if (!desc.web_dir)
        rt_complain(0, "no page was found for %s; give the folder that holds its `web` with --game",
                    replay->game);
    rt_result result = rt_theatre_run(&desc, &error);
    rt_show_destroy(desc.show);
    return result == RT_OK ? 0 : rt_complain(RT_EXIT_FAILURE, "%s", error.text);
}

static int run(const request *asked, const rt_replay *replay, rt_code_search *search)
{
    rt_error error;
    if (rt_find_code(search, replay, &error) != RT_OK)
        return rt_complain(RT_EXIT_FAILURE, "cannot play %s: %s", asked->path, error.text);
    if (replay->is_cut)
        rt_complain(0, "%s is truncated, or still being recorded; it plays up to tick %u",
                    asked->path, replay->last_tick);
    if (asked->serve)
        return serve(asked, replay, search);
    rt_playback playback = {replay, search->rules.items, .hooks.id = replay->room};
    int status = asked->verify ? verify(asked, &playback) : print_state(asked, &playback);
    rt_playback_free(&playback);
    return status;
}

static bool read_tick(request *asked)
{
    const char *text = asked->tick_text;
    double number = 0;
    asked->to_end = strcasecmp(text, "end") == 0;
    if (!asked->to_end && (!rt_parse_decimal(text, strlen(text), &number) || number < 0 ||
                           number > UINT32_MAX || number != floor(number)))
        return false;
    asked->tick = (uint32_t)number;
    return true;
}

static int answer(request *asked, rt_code_search *search)
{
    int modes = (asked->tick_text != NULL) + asked->verify + asked->serve;
    if (modes > 1)
        return rt_complain(RT_EXIT_USAGE, "give only one of --tick, --verify and --serve");
    if (asked->tick_text && !read_tick(asked))
        return rt_complain(RT_EXIT_USAGE, "--tick takes a whole number or `end`, not \"%s\"",
                           asked->tick_text);
    rt_error error;
    rt_replay *replay = rt_replay_open(asked->path, &error);
    int status = !replay       ? rt_complain(RT_EXIT_FAILURE, "%s", error.text)
                 : modes       ? run(asked, replay, search)
                 : asked->json ? print_json(description_of(replay))
                               : describe(replay);
    rt_replay_destroy(replay);
    return status;
}

int rt_command_replay(char **words)
{
    request asked = {.port = RT_DEFAULT_PORT};
    rt_code_search search = {.data_dir = "roomtick-data"};
    const rt_flag flags[] = {
        {"--json", NULL, "Describe or verify in JSON", .on = &asked.json},
        {"--tick", "N|end", "Print the state at that tick as JSON", .text = &asked.tick_text},
        {"--verify", NULL, "Run every event and compare every hash", .on = &asked.verify},
        {"--serve", NULL, "Show it in the game's page, with pause, seek and speed",
         .on = &asked.serve},
        {"--host", "ADDRESS", "Where to listen: loopback unless given", .text = &asked.host},
        {"--port", "N", "Where to listen (7666); 0 takes a free one", .number = &asked.port,
         .high = 65535},
        {"--game", "GAME", "A folder or library that may be its code; may be repeated",
         .texts = &search.games},
        {"--data", "DIR", "The server's folder, which keeps recorded code (roomtick-data)",
         .text = &search.data_dir},
        {"--any-code", NULL, "Allow another build with the same schema", .on = &search.any_code},
    };
    rt_usage usage = {"replay FILE",   "Describes a recorded room, or runs it again.", 1, 1, flags,
                      RT_LENGTH(flags)};
    rt_parse_flags(&usage, words);
    asked.path = words[0];
    rt_forbid_exit(true);
    int status = answer(&asked, &search);
    rt_forbid_exit(false);
    rt_code_search_free(&search);
    return status;
}
