/* The node's game code. The supervisor runs none of it: a scratch process tries each library before
 * the workers get it, and each room that a worker died in before that room runs again. */
#include "server/node.h"

#include "base/text.h"
#include "server/asset_files.h"
#include "server/log.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>

enum { LOADING_LOOK_MS = 250 };

const rt_library *rt_find_library(const rt_node *node, uint64_t code)
{
    for (uint32_t i = 0; i < node->libraries.count; i++)
        if (node->libraries.items[i].code == code)
            return &node->libraries.items[i];
    return NULL;
}

static rt_result no_process(rt_error *error)
{
    return rt_fail(error, RT_ERROR_SYSTEM, "no process can be started: %s", strerror(errno));
}

static rt_result start_trial(rt_trial *trial, const rt_served_game *served, rt_error *error)
{
    if (rt_library_read(&trial->library, served, error) != RT_OK)
        return RT_ERROR_INVALID;
    if (!rt_scratch_start(&trial->scratch, &trial->library, NULL)) {
        free((void *)trial->library.bytes.data);
        return no_process(error);
    }
    trial->path = served->game ? NULL : rt_duplicate(served->library, strlen(served->library));
    return RT_OK;
}

static void free_trial(rt_trial *trial)
{
    rt_scratch_free(&trial->scratch);
    free((void *)trial->library.bytes.data);
    free(trial->path);
}

/* Only a first trial shows which game a library is, and so which files it must be tried with.
 * `again` says whether a second has begun. */
static rt_result retry_with_assets(const rt_node *node, rt_trial *trial, bool *again,
                                   rt_error *error)
{
    rt_scratch_finish(&trial->scratch);
    const char *schema = trial->scratch.findings->schema;
    uint64_t bare_code = trial->library.code;
    *again = false;
    if (trial->has_assets || !*schema)
        return RT_OK;
    trial->has_assets = true;
    if (rt_library_add_assets(&trial->library, schema, node->desc->settings,
                              node->desc->setting_count, error) != RT_OK)
        return RT_ERROR_INVALID;
    if (trial->library.code == bare_code)
        return RT_OK;
    rt_scratch second;
    if (!rt_scratch_start(&second, &trial->library, NULL))
        return no_process(error);
    rt_scratch_free(&trial->scratch);
    trial->scratch = second;
    *again = true;
    return RT_OK;
}

static void tell_workers(rt_node *node, uint64_t code, rt_bytes library)
{
    for (uint32_t route = 1; route <= node->worker_count; route++)
        rt_crew_tell(node, route, &(rt_memo){RT_MEMO_CODE, .key = code, .body = library});
}

/* Takes the trial's library and path, if the library loaded and the lobby will have it. */
static const rt_edition *accept_library(rt_node *node, rt_trial *trial, bool replaces,
                                        rt_error *error)
{
    if (rt_scratch_check_loading(&trial->scratch, trial->path ? trial->path : "the game", error) !=
        RT_OK)
        return NULL;
    const rt_edition *edition = rt_lobby_add_edition(
        node->lobby, trial->library.code, trial->scratch.findings->schema, replaces, error);
    if (!edition)
        return NULL;
    free(node->paths[edition->game]);
    node->paths[edition->game] = trial->path;
    trial->path = NULL;
    if (rt_find_library(node, edition->code))
        return edition;
    if (replaces)
        tell_workers(node, edition->code, trial->library.bytes);
    RT_APPEND(node->libraries) = trial->library;
    trial->library = (rt_library){0};
    return edition;
}

static rt_result record_games(const rt_node *node, const char *name, rt_error *error)
{
    const rt_edition *named = rt_lobby_find_game(node->lobby, rt_bytes_of_text(name));
    if (!named && strcmp(name, "all") != 0)
        return rt_fail(error, RT_ERROR_INVALID,
                       "\"%s\" names no game that is being run, so it cannot be recorded", name);
    for (uint32_t game = 0; game < node->desc->game_count; game++)
        if (!named || named->game == game)
            rt_lobby_record_game(node->lobby, game);
    return RT_OK;
}

rt_result rt_load_games(rt_node *node, rt_error *error)
{
    const rt_server_desc *desc = node->desc;
    rt_result result = RT_OK;
    for (uint32_t game = 0; game < desc->game_count && result == RT_OK; game++) {
        rt_trial trial = {0};
        if (start_trial(&trial, &desc->games[game], error) != RT_OK)
            return RT_ERROR_INVALID;
        for (bool again = true; again && result == RT_OK;) {
            while (poll(&(struct pollfd){trial.scratch.ended, POLLIN, 0}, 1, LOADING_LOOK_MS) <= 0)
                rt_process_look(&trial.scratch.process, 0, false);
            result = retry_with_assets(node, &trial, &again, error);
        }
        if (result == RT_OK && !accept_library(node, &trial, false, error))
            result = RT_ERROR_INVALID;
        free_trial(&trial);
    }
    for (uint32_t i = 0; i < desc->setting_count && result == RT_OK; i++)
        result = rt_lobby_set_option(node->lobby, desc->settings[i], error);
    for (uint32_t i = 0; i < desc->recorded_count && result == RT_OK; i++)
        result = record_games(node, desc->recorded[i], error);
    return result;
}

static void await_trial(rt_node *node, rt_trial trial)
{
    RT_APPEND(node->trials) = trial;
    rt_watch_file(node->poller, EPOLL_CTL_ADD, trial.scratch.ended, EPOLLIN,
                  rt_tag(RT_SOURCE_TRIAL, (uint32_t)trial.scratch.ended));
}

static void forget_unused_libraries(rt_node *node)
{
    rt_lobby_forget_old_editions(node->lobby);
    for (uint32_t i = node->libraries.count; i-- > 0;) {
        rt_library library = node->libraries.items[i];
        if (rt_find_edition(node->lobby, library.code))
            continue;
        tell_workers(node, library.code, (rt_bytes){0});
        free((void *)library.bytes.data);
        node->libraries.items[i] = node->libraries.items[--node->libraries.count];
    }
}

rt_result rt_try_reload(rt_node *node, const char *path, uint64_t task, rt_error *error)
{
    rt_trial trial = {.task = task};
    if (start_trial(&trial, &(rt_served_game){.library = path}, error) != RT_OK)
        return RT_ERROR_INVALID;
    forget_unused_libraries(node);
    await_trial(node, trial);
    return RT_OK;
}

void rt_examine_room(void *context, const rt_image *image, uint64_t code)
{
    rt_node *node = context;
    const rt_library *library = rt_find_library(node, code);
    rt_trial trial = {.room = image->room};
    /* Without a process it has no file to wait on, and the next look clears the room. */
    if (library && rt_scratch_start(&trial.scratch, library, image))
        await_trial(node, trial);
    else
        RT_APPEND(node->trials) = (rt_trial){.room = image->room, .scratch.ended = -1};
}

static void end_trial(rt_node *node, uint32_t index)
{
    rt_trial trial = node->trials.items[index];
    node->trials.items[index] = node->trials.items[--node->trials.count];
    if (trial.scratch.ended < 0) {
        rt_lobby_verdict(node->lobby, node->now_us, trial.room, NULL, NULL);
        return;
    }
    epoll_ctl(node->poller, EPOLL_CTL_DEL, trial.scratch.ended, NULL);
    if (trial.room) {
        rt_scratch_finish(&trial.scratch);
        const rt_findings *findings = trial.scratch.findings;
        rt_lobby_verdict(node->lobby, node->now_us, trial.room,
                         findings->came_through ? NULL : &findings->watch, trial.scratch.how);
    } else {
        rt_error error = {""};
        bool again;
        bool is_fit = retry_with_assets(node, &trial, &again, &error) == RT_OK;
        if (again) {
            await_trial(node, trial);
            return;
        }
        rt_admin_loaded(node, trial.task,
                        is_fit ? accept_library(node, &trial, true, &error) : NULL, error.text);
    }
    free_trial(&trial);
}

void rt_end_trial(rt_node *node, int ended)
{
    for (uint32_t i = node->trials.count; i-- > 0;)
        if (node->trials.items[i].scratch.ended == ended)
            end_trial(node, i);
}

void rt_look_at_trials(rt_node *node)
{
    rt_end_trial(node, -1);
    for (rt_trial *trial = node->trials.items;
         trial && trial < node->trials.items + node->trials.count; trial++)
        rt_process_look(&trial->scratch.process, trial->scratch.findings->watch.beat, false);
}

static bool is_archived(const rt_node *node, uint64_t code)
{
    for (uint32_t i = node->archived_codes.count; i-- > 0;)
        if (node->archived_codes.items[i] == code)
            return true;
    return false;
}

void rt_archive_with_code(void *context, const rt_memo *memo)
{
    rt_node *node = context;
    rt_image image;
    bool is_replay = (memo->kind == RT_MEMO_SEGMENT || memo->kind == RT_MEMO_FAULT) &&
                     rt_image_read(memo->body, &image);
    const rt_library *library =
        is_replay && !is_archived(node, image.code) ? rt_find_library(node, image.code) : NULL;
    if (library && !library->linked) {
        RT_APPEND(node->archived_codes) = library->code;
        rt_archive_post(node->archive,
                        &(rt_memo){RT_MEMO_CODE, .key = library->code, .body = library->bytes});
    }
    rt_archive_post(node->archive, memo);
}

void rt_free_games(rt_node *node)
{
    for (uint32_t i = 0; i < node->trials.count; i++)
        if (node->trials.items[i].scratch.ended >= 0)
            free_trial(&node->trials.items[i]);
    for (uint32_t i = 0; i < node->libraries.count; i++)
        free((void *)node->libraries.items[i].bytes.data);
    for (uint32_t game = 0; game < RT_MAX_GAMES; game++)
        free(node->paths[game]);
    free(node->trials.items);
    free(node->libraries.items);
    free(node->archived_codes.items);
}
