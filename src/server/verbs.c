#include "server/verbs.h"

#include "base/text.h"
#include "lobby/cluster.h"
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

rt_lobby_room *rt_verb_room(const rt_verb_call *asked, size_t index)
{
    rt_lobby_room *room =
        rt_lobby_find_room(asked->node->lobby, rt_number_in(rt_verb_word(asked, index)));
    if (!room)
        rt_task_fail(asked->task, "no room has the id %s; `admin rooms` lists them",
                     rt_verb_word(asked, index));
    return room;
}

/* Complains, and gives 0, if the word names none. */
static uint32_t worker_at(const rt_verb_call *asked, size_t index)
{
    uint64_t route = rt_number_in(rt_verb_word(asked, index));
    if (route >= 1 && route <= asked->node->worker_count)
        return (uint32_t)route;
    rt_task_fail(asked->task, "there is no worker %s; they are 1 to %u", rt_verb_word(asked, index),
                 asked->node->worker_count);
    return 0;
}

static void kick(const rt_verb_call *asked)
{
    const rt_lobby_room *room = rt_verb_room(asked, 0);
    uint64_t seat = rt_number_in(rt_verb_word(asked, 1));
    if (room && seat >= rt_all_seats(room->edition->schema))
        rt_task_fail(asked->task, "the room's seats are 0 to %u",
                     rt_all_seats(room->edition->schema) - 1);
    else if (room)
        rt_lobby_kick(asked->node->lobby, room, (rt_seat)seat);
}

static void close_room(const rt_verb_call *asked)
{
    const rt_lobby_room *room = rt_verb_room(asked, 0);
    if (room)
        rt_lobby_close_room(asked->node->lobby, room);
}

static void make_guest(const rt_verb_call *asked)
{
    char secret[RT_GUEST_SECRET_BYTES + 1];
    rt_identity guest;
    rt_guest_mint(asked->node->key.secret, NULL, secret, &guest);
    json_array_append_new(asked->task->rows,
                          json_pack("{ss ss}", "player", guest.player, "token", secret));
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
    const rt_lobby_room *room = rt_verb_room(asked, 0);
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
    rt_lobby_room *room = rt_verb_room(asked, 0);
    if (!room)
        return;
    rt_lobby_record_room(asked->node->lobby, room);
    rt_add_room_row(asked->task, room, NULL);
}

static void move(const rt_verb_call *asked)
{
    const rt_lobby_room *room = rt_verb_room(asked, 0);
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
    uint32_t leaving = is_all && draining ? rt_lobby_drain_node(node->lobby, asked->task->id) : 0;
    asked->task->pending += leaving;
    if ((is_all || !draining) && leaving == 0)
        rt_verb_workers(asked);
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
        if (!edition && *name == '/' && asked->task->is_remote)
            rt_task_fail(asked->task,
                         "a library is named only through `roomtick admin`; give the game's name");
        else if (edition || *name == '/')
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
    const rt_lobby_room *anywhere = rt_lobby_find_anywhere(node->lobby, room);
    task->pending--;
    rt_error note;
    rt_fail(&note, RT_ERROR_INVALID, "finishes on the old code: %s", failure ? failure : "");
    if (failure && !is_on_old_code)
        rt_task_fail(task, "room %" PRIu64 ": %s", room, failure);
    else if (found)
        rt_add_room_row(task, found, failure ? note.text : NULL);
    else if (anywhere)
        rt_add_room_row(task, anywhere, "moved to another node");
}

static const struct {
    const char *name, *words;
    size_t least, most;
    rt_verb *run;
    const char *options;
} verbs[] = {
    {"nodes", "", 0, 0, rt_verb_nodes, ""},
    {"workers", "", 0, 0, rt_verb_workers, ""},
    {"games", "", 0, 0, rt_verb_games, ""},
    {"rooms", "", 0, 0, rt_verb_rooms, "find, sort, skip, count"},
    {"stats", "", 0, 0, rt_verb_stats, "seconds"},
    {"connections", "[ROOM]", 0, 1, rt_verb_connections, "find"},
    {"bandwidth", "ROOM", 1, 1, rt_verb_bandwidth, "seconds"},
    {"schema", "GAME|ROOM", 1, 1, rt_verb_schema, ""},
    {"replays", "", 0, 0, rt_verb_replays, "find, skip, count"},
    {"guest", "", 0, 0, make_guest, ""},
    {"kick", "ROOM SEAT", 2, 2, kick, ""},
    {"close", "ROOM", 1, 1, close_room, ""},
    {"record", "ROOM", 1, 1, record, ""},
    {"move", "ROOM [WORKER]", 1, 2, move, ""},
    {"drain", "[WORKER]", 0, 1, drain, ""},
    {"undrain", "[WORKER]", 0, 1, undrain, ""},
    {"reload", "[GAME...]", 0, RT_MAX_GAMES, reload, ""},
    {"state", "ROOM", 1, 1, show_state, ""},
    {"players", "ROOM", 1, 1, list_players, ""},
    {"export", "ROOM DIR", 2, 2, export, ""},
    {"ban", "PLAYER [GAME]", 1, 2, rt_verb_ban, "seconds, reason"},
    {"unban", "PLAYER [GAME]", 1, 2, rt_verb_unban, ""},
    {"bans", "", 0, 0, rt_verb_bans, ""},
};

static void refuse_option(rt_task *task, const char *option)
{
    rt_error takers = {""};
    for (size_t i = 0; i < RT_LENGTH(verbs); i++) {
        size_t size = strlen(takers.text);
        if (strstr(verbs[i].options, option))
            snprintf(takers.text + size, sizeof takers.text - size, "%s`%s`", size ? ", " : "",
                     verbs[i].name);
    }
    rt_task_fail(task, "the option `%s` goes only with %s", option, takers.text);
}

static bool read_text(const json_t *value, const char **text)
{
    *text = json_is_string(value) ? json_string_value(value) : *text;
    return json_is_string(value);
}

static bool read_number(const json_t *value, uint32_t *number)
{
    json_int_t given = json_integer_value(value);
    *number = (uint32_t)given;
    return json_is_integer(value) && given >= 0 && given <= UINT32_MAX;
}

static bool read_words(const json_t *value, const json_t **words)
{
    *words = value;
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!json_is_string(json_array_get(value, i)))
            return false;
    return json_is_array(value);
}

/* Complains of the first that is wrong. A mistyped one must not pass: a ban would be for ever. */
static bool read_options(rt_verb_call *asked, const json_t *request, const char *allowed)
{
    const char *name;
    const json_t *value;
    json_object_foreach((json_t *)request, name, value)
    {
        const char **text = strcmp(name, "reason") == 0 ? &asked->reason
                            : strcmp(name, "find") == 0 ? &asked->find
                            : strcmp(name, "sort") == 0 ? &asked->sort
                                                        : NULL;
        uint32_t *number = strcmp(name, "seconds") == 0 ? &asked->seconds
                           : strcmp(name, "skip") == 0  ? &asked->skip
                           : strcmp(name, "count") == 0 ? &asked->count
                                                        : NULL;
        if (strcmp(name, "words") == 0) {
            if (!read_words(value, &asked->words))
                rt_task_fail(asked->task, "`words` is an array of strings");
        } else if ((text || number) && strstr(allowed, name)) {
            if (text ? !read_text(value, text) : !read_number(value, number))
                rt_task_fail(asked->task, "`%s` is %s", name,
                             text ? "a string" : "a whole number from 0");
        } else if (text || number) {
            refuse_option(asked->task, name);
        } else if (strcmp(name, "verb") != 0) {
            rt_task_fail(asked->task,
                         "there is no option `%s`; there are words, seconds, reason, find, sort, "
                         "skip and count",
                         name);
        }
        if (json_array_size(asked->task->errors) > 0)
            return false;
    }
    return true;
}

void rt_run_verb(rt_node *node, rt_task *task, const json_t *request)
{
    const char *name = json_string_value(json_object_get(request, "verb"));
    rt_verb_call asked = {node, task, .reason = "", .find = "", .sort = ""};
    rt_guess guess = {.typed = name};
    for (size_t i = 0; name && i < RT_LENGTH(verbs); i++) {
        rt_guess_offer(&guess, verbs[i].name);
        if (strcmp(name, verbs[i].name) != 0)
            continue;
        if (!read_options(&asked, request, verbs[i].options))
            return;
        size_t count = json_array_size(asked.words);
        if (node->stopping)
            rt_task_fail(task, "the server is stopping");
        else if (count < verbs[i].least || count > verbs[i].most)
            rt_task_fail(task, "write `roomtick admin %s%s%s`", name, *verbs[i].words ? " " : "",
                         verbs[i].words);
        else
            verbs[i].run(&asked);
        return;
    }
    if (guess.nearest)
        rt_task_fail(task, "there is no verb `%s`; the nearest is `%s`, and --help lists them",
                     name, guess.nearest);
    else
        rt_task_fail(task, "there is no verb `%s`; --help lists them", name ? name : "");
}
