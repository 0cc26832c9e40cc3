#include "server/verbs.h"

#include "base/text.h"
#include "server/inspection.h"
#include "server/log.h"
#include "server/words.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

void rt_task_fail(rt_task *task, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(task->errors, rt_json_line(format, arguments));
    va_end(arguments);
}

const char *rt_verb_word(const rt_verb_call *asked, size_t index)
{
    const char *text = json_string_value(json_array_get(asked->words, index));
    return text ? text : "";
}

/* These two complain, and give NULL or 0, if the word names none. */
static rt_lobby_room *room_at(const rt_verb_call *asked, size_t index)
{
    rt_lobby_room *room =
        rt_lobby_find_room(asked->node->lobby, rt_number_in(rt_verb_word(asked, index)));
    if (!room)
        rt_task_fail(asked->task, "no room has the id %s; `admin rooms` lists them",
                     rt_verb_word(asked, index));
    return room;
}

static uint32_t worker_at(const rt_verb_call *asked, size_t index)
{
    uint64_t route = rt_number_in(rt_verb_word(asked, index));
    if (route >= 1 && route <= asked->node->worker_count)
        return (uint32_t)route;
    rt_task_fail(asked->task, "there is no worker %s; they are 1 to %u", rt_verb_word(asked, index),
                 asked->node->worker_count);
    return 0;
}

static void add_room(rt_task *task, const rt_lobby_room *room, const char *note)
{
    const rt_listing *listing = &room->entry.listing;
    char code[17];
    snprintf(code, sizeof code, "%016" PRIx64, room->edition->code);
    json_array_append_new(task->rows,
                          json_pack("{sI ss si si si si ss sb ss*}", "id", (json_int_t)listing->id,
                                    "game", room->edition->schema->game, "worker", room->route,
                                    "players", listing->players, "bots", listing->bots,
                                    "spectators", listing->spectators, "code", code, "recorded",
                                    room->recorded, "note", note));
}

static void list_rooms(const rt_verb_call *asked)
{
    RT_EACH_INDEXED(rt_lobby_room, room, &rt_lobby_directory(asked->node->lobby)->rooms)
        add_room(asked->task, room, NULL);
}

static void list_workers(const rt_verb_call *asked)
{
    const rt_node *node = asked->node;
    for (uint32_t route = 1; route <= node->worker_count; route++) {
        const rt_crew_member *worker = &node->workers[route];
        json_array_append_new(asked->task->rows,
                              json_pack("{si si sI sI sb}", "worker", route, "pid",
                                        worker->process.id, "rooms",
                                        (json_int_t)worker->board->stats.rooms, "connections",
                                        (json_int_t)worker->board->stats.connections, "draining",
                                        rt_lobby_is_draining(node->lobby, route)));
    }
}

static void kick(const rt_verb_call *asked)
{
    const rt_lobby_room *room = room_at(asked, 0);
    uint64_t seat = rt_number_in(rt_verb_word(asked, 1));
    if (room && seat >= rt_all_seats(room->edition->schema))
        rt_task_fail(asked->task, "the room's seats are 0 to %u",
                     rt_all_seats(room->edition->schema) - 1);
    else if (room)
        rt_lobby_kick(asked->node->lobby, room, (rt_seat)seat);
}

static void take_report(rt_node *node, uint64_t id, rt_report_outcome outcome, char *text)
{
    rt_task *task = rt_admin_task(node, id);
    if (outcome == RT_REPORT_MADE) {
        task->report = text;
    } else {
        rt_task_fail(task, "%s", text);
        free(text);
    }
    rt_admin_resume(node, id);
}

static void order_report(const rt_verb_call *asked, rt_report_kind kind)
{
    const rt_lobby_room *room = room_at(asked, 0);
    if (!room)
        return;
    asked->task->pending++;
    rt_inspect(asked->node, rt_report_order_of(room->entry.listing.id, kind, NULL), take_report,
               asked->task->id);
}

static void show_state(const rt_verb_call *asked)
{
    order_report(asked, RT_REPORT_STATE);
}

static void list_players(const rt_verb_call *asked)
{
    order_report(asked, RT_REPORT_PLAYERS);
}

/* The command writes the files, as its own user. */
static void export(const rt_verb_call *asked)
{
    order_report(asked, RT_REPORT_FILES);
}

static void record(const rt_verb_call *asked)
{
    rt_lobby_room *room = room_at(asked, 0);
    if (!room)
        return;
    rt_lobby_record_room(asked->node->lobby, room);
    add_room(asked->task, room, NULL);
}

static void move(const rt_verb_call *asked)
{
    const rt_lobby_room *room = room_at(asked, 0);
    bool is_aimed = json_array_size(asked->words) > 1;
    uint32_t route = is_aimed ? worker_at(asked, 1) : 0;
    if (route && rt_lobby_is_draining(asked->node->lobby, route))
        rt_task_fail(asked->task, "worker %u is draining", route);
    else if (room && (route || !is_aimed))
        asked->task->pending +=
            rt_lobby_move(asked->node->lobby, room->entry.listing.id, route, asked->task->id);
}

static void set_draining(const rt_verb_call *asked, bool draining)
{
    rt_node *node = asked->node;
    bool is_all = json_array_size(asked->words) == 0;
    uint32_t only = is_all ? 0 : worker_at(asked, 0);
    for (uint32_t route = 1; route <= node->worker_count; route++)
        if (is_all || route == only)
            rt_lobby_drain(node->lobby, route, draining);
    RT_EACH_INDEXED(rt_lobby_room, room, &rt_lobby_directory(node->lobby)->rooms)
        if (draining && room->route == only)
            asked->task->pending +=
                rt_lobby_move(node->lobby, room->entry.listing.id, 0, asked->task->id);
    if (is_all || !draining)
        list_workers(asked);
}

static void drain(const rt_verb_call *asked)
{
    set_draining(asked, true);
}

static void undrain(const rt_verb_call *asked)
{
    set_draining(asked, false);
}

static void start_reload(const rt_verb_call *asked, const char *path)
{
    rt_error error;
    if (!path)
        rt_task_fail(asked->task,
                     "a game that is linked into the server can be reloaded only from a library");
    else if (rt_try_reload(asked->node, path, asked->task->id, &error) == RT_OK)
        asked->task->pending++;
    else
        rt_task_fail(asked->task, "%s", error.text);
}

static void reload(const rt_verb_call *asked)
{
    const rt_node *node = asked->node;
    for (uint32_t game = 0; json_array_size(asked->words) == 0 && game < node->desc->game_count;
         game++)
        start_reload(asked, node->paths[game]);
    for (size_t i = 0; i < json_array_size(asked->words); i++) {
        const char *name = rt_verb_word(asked, i);
        const rt_edition *edition = rt_lobby_find_game(node->lobby, rt_bytes_of_text(name));
        if (edition || *name == '/')
            start_reload(asked, edition ? node->paths[edition->game] : name);
        else
            rt_task_fail(asked->task, "\"%s\" is neither a game that is being run nor a library",
                         name);
    }
}

void rt_task_loaded(rt_node *node, rt_task *task, const rt_edition *edition, const char *failure)
{
    task->pending--;
    if (!edition) {
        rt_task_fail(task, "%s; nothing has changed", failure);
        return;
    }
    rt_log_line("%s: new rooms run the code %016" PRIx64, edition->schema->game, edition->code);
    task->pending += rt_lobby_reload(node->lobby, edition->game, task->id);
}

void rt_task_chore_done(const rt_node *node, rt_task *task, uint64_t room, const char *failure)
{
    const rt_lobby_room *found = rt_lobby_find_room(node->lobby, room);
    bool is_on_old_code =
        found && found->edition->code != rt_lobby_game(node->lobby, found->edition->game)->code;
    task->pending--;
    rt_error note;
    rt_fail(&note, RT_ERROR_INVALID, "finishes on the old code: %s", failure ? failure : "");
    if (failure && !is_on_old_code)
        rt_task_fail(task, "room %" PRIu64 ": %s", room, failure);
    else if (found)
        add_room(task, found, failure ? note.text : NULL);
}

void rt_run_verb(rt_node *node, rt_task *task, const json_t *request)
{
    static const struct {
        const char *name, *words;
        size_t least, most;
        void (*run)(const rt_verb_call *asked);
    } verbs[] = {
        {"rooms", "", 0, 0, list_rooms},
        {"workers", "", 0, 0, list_workers},
        {"kick", "ROOM SEAT", 2, 2, kick},
        {"record", "ROOM", 1, 1, record},
        {"move", "ROOM [WORKER]", 1, 2, move},
        {"drain", "[WORKER]", 0, 1, drain},
        {"undrain", "[WORKER]", 0, 1, undrain},
        {"reload", "[GAME...]", 0, RT_MAX_GAMES, reload},
        {"state", "ROOM", 1, 1, show_state},
        {"players", "ROOM", 1, 1, list_players},
        {"export", "ROOM DIR", 2, 2, export},
        {"ban", "PLAYER [GAME]", 1, 2, rt_verb_ban},
        {"unban", "PLAYER [GAME]", 1, 2, rt_verb_unban},
        {"bans", "", 0, 0, rt_verb_bans},
    };
    const char *name = json_string_value(json_object_get(request, "verb"));
    rt_verb_call asked = {node, task, request, json_object_get(request, "words")};
    size_t count = json_array_size(asked.words);
    for (size_t i = 0; name && i < RT_LENGTH(verbs); i++) {
        if (strcmp(name, verbs[i].name) != 0)
            continue;
        if (node->stopping)
            rt_task_fail(task, "the server is stopping");
        else if (count < verbs[i].least || count > verbs[i].most)
            rt_task_fail(task, "write `roomtick admin %s%s%s`", name, *verbs[i].words ? " " : "",
                         verbs[i].words);
        else
            verbs[i].run(&asked);
        return;
    }
    rt_task_fail(task, "there is no verb `%s`; --help lists them", name ? name : "");
}
