/* The simulator's node: what a supervisor does with processes and files, done in memory. */
#include "server/sim_parts.h"

#include "base/random.h"

#include <stdlib.h>

enum { MOST_OUTPUTS_TO_LIVE = 40 };

/* False once the worker has died; what it does until it is replaced reaches nobody. */
static bool lives_to_output(rt_sim_worker *worker)
{
    worker->is_dead |= worker->outputs_to_live > 0 && --worker->outputs_to_live == 0;
    return !worker->is_dead;
}

static void send_datagram(void *context, const rt_address *to, rt_bytes bytes)
{
    rt_sim_worker *worker = context;
    if (lives_to_output(worker))
        rt_sim_send_datagram(worker->sim, to, bytes);
}

static bool send_stream(void *context, int stream, rt_bytes bytes)
{
    rt_sim_worker *worker = context;
    return !lives_to_output(worker) || rt_sim_send_stream(worker->sim, stream, bytes);
}

static void close_stream(void *context, int stream)
{
    rt_sim_close_stream(((rt_sim_worker *)context)->sim, stream);
}

static void tell_lobby(void *context, const rt_memo *memo)
{
    rt_sim_worker *worker = context;
    if (lives_to_output(worker))
        rt_memo_push(&worker->to_lobby, memo);
}

static void keep(void *context, rt_bytes bytes)
{
    rt_sim_worker *worker = context;
    if (worker->is_dead)
        return;
    if (!lives_to_output(worker))
        bytes.size = rt_random_below(&worker->sim->random, bytes.size + 1);
    rt_queue_push(&worker->vault, bytes);
}

static void log_line(void *context, const char *line)
{
    rt_sim *sim = context;
    if (sim->log)
        sim->log(sim, line);
}

static void log_for_worker(void *context, const char *line)
{
    log_line(((rt_sim_worker *)context)->sim, line);
}

static void tell_host(void *context, uint32_t route, const rt_memo *memo)
{
    rt_memo_push(&((rt_sim *)context)->workers[route].to_host, memo);
}

/* Keeps each world's last save. */
static void archive(void *context, const rt_memo *memo)
{
    rt_sim *sim = context;
    if (sim->archive)
        sim->archive(sim, memo);
    if (memo->kind != RT_MEMO_WORLD && memo->kind != RT_MEMO_ENDED)
        return;
    rt_queue before = sim->worlds;
    sim->worlds = (rt_queue){0};
    rt_memo saved;
    for (size_t size; (size = rt_memo_peek(&before, &saved)); rt_queue_drop(&before, size))
        if (saved.room != memo->room)
            rt_memo_push(&sim->worlds, &saved);
    free(before.data);
    if (memo->kind == RT_MEMO_WORLD)
        rt_memo_push(&sim->worlds, memo);
}

/* Rules that really crashed would have ended the simulation, so every suspect is cleared. */
static void examine(void *context, const rt_image *image, uint64_t code)
{
    (void)code;
    RT_APPEND(((rt_sim *)context)->examined) = image->room;
}

static void call(void *context, const rt_store_request *request)
{
    rt_sim *sim = context;
    if (sim->call)
        sim->call(sim, request);
    else
        rt_lobby_answer(
            sim->lobby, request->once.room, request->once.number,
            &(rt_store_answer){RT_STORE_CALL, RT_STORE_FAILED,
                               .value = rt_bytes_of_text("a simulation has no backend")});
}

static void chore_done(void *context, uint64_t task, uint64_t room, const char *failure)
{
    (void)task, (void)room;
    rt_sim *sim = context;
    sim->chores_done += !failure;
    sim->chores_failed += failure != NULL;
}

static void draw_seed(rt_sim *sim, uint8_t seed[RT_KEY_BYTES])
{
    uint64_t drawn = rt_random_next(&sim->random);
    memcpy(seed, &drawn, sizeof drawn);
}

static void start_host(rt_sim *sim, rt_sim_worker *worker)
{
    rt_host_desc desc = {.key = sim->key,
                         .route = worker->route,
                         .budget_bytes_per_s = sim->desc.budget_bytes_per_s,
                         .checks_determinism = sim->desc.checks_determinism,
                         .board = worker->board};
    desc.io = (rt_host_io){worker,     send_datagram, send_stream,    close_stream,
                           tell_lobby, keep,          log_for_worker, rt_sim_network_of};
    draw_seed(sim, desc.seed);
    memcpy(sim->usher.seeds[worker->route], desc.seed, sizeof desc.seed);
    worker->host = rt_host_create(&desc);
    worker->is_dead = false;
    worker->outputs_to_live = 0;
    for (uint32_t i = 0; i < sim->codes.count; i++)
        rt_host_add_code(worker->host, sim->codes.items[i].hash, sim->codes.items[i].game, NULL);
    sim->host = sim->workers[1].host;
}

static rt_result add_edition(rt_sim *sim, rt_sim_code code, rt_error *error)
{
    return rt_lobby_add_edition(sim->lobby, code.hash, code.game->schema, true, NULL) ||
                   rt_lobby_add_edition(sim->lobby, code.hash, code.game->schema, false, error)
               ? RT_OK
               : RT_ERROR_INVALID;
}

rt_result rt_sim_add_game(rt_sim *sim, const rt_game *game, rt_error *error)
{
    rt_sim_code code = {sim->codes.count + 1, game};
    for (uint32_t route = 1; route <= sim->desc.workers; route++)
        if (rt_host_add_code(sim->workers[route].host, code.hash, game, error) != RT_OK)
            return RT_ERROR_INVALID;
    RT_APPEND(sim->codes) = code;
    return add_edition(sim, code, error);
}

rt_result rt_sim_set_option(rt_sim *sim, const char *setting, rt_error *error)
{
    RT_APPEND(sim->settings) = setting;
    return rt_lobby_set_option(sim->lobby, setting, error);
}

void rt_sim_start_node(rt_sim *sim)
{
    rt_lobby_desc desc = {.key = sim->key,
                          .store = sim->store,
                          .jwt = sim->desc.jwt,
                          .refuses_guests = sim->desc.refuses_guests,
                          .io = {sim, tell_host, archive, examine, chore_done, log_line, call}};
    draw_seed(sim, desc.seed);
    sim->lobby = rt_lobby_create(&desc);
    rt_lobby_set_calendar(sim->lobby, sim->now_us, RT_SIM_UNIX_MS + sim->now_us / 1000);
    rt_lobby_load_bans(sim->lobby);
    rt_lobby_collect(sim->lobby, sim->now_us);
    sim->usher = (rt_usher){&sim->key, sim->lobby, .send = rt_sim_send_datagram, .context = sim};
    sim->workers = RT_NEW(rt_sim_worker, sim->desc.workers + 1);
    for (uint32_t route = 1; route <= sim->desc.workers; route++) {
        sim->workers[route] =
            (rt_sim_worker){sim, rt_lobby_add_worker(sim->lobby), .board = RT_NEW(rt_board, 1)};
        start_host(sim, &sim->workers[route]);
    }
    sim->stats = &sim->workers[1].board->stats;
    for (uint32_t i = 0; i < sim->codes.count; i++)
        add_edition(sim, sim->codes.items[i], NULL);
    for (uint32_t i = 0; i < sim->settings.count; i++)
        rt_lobby_set_option(sim->lobby, sim->settings.items[i], NULL);
}

void rt_sim_free_node(rt_sim *sim)
{
    for (rt_sim_worker *worker = sim->workers + 1; worker <= sim->workers + sim->desc.workers;
         worker++) {
        rt_host_destroy(worker->host);
        free(worker->board);
        free(worker->to_host.data);
        free(worker->to_lobby.data);
        free(worker->vault.data);
    }
    free(sim->workers);
    rt_lobby_destroy(sim->lobby);
    uint64_t tag;
    rt_store_answer unheard;
    while (rt_store_collect(sim->store, &tag, &unheard))
        continue;
}

static void replace_host(rt_sim *sim, rt_sim_worker *worker)
{
    uint64_t suspect = worker->board->watch.room;
    rt_usher_clear_board(&sim->usher, worker->board);
    rt_host_destroy(worker->host);
    worker->board->stats.connections = worker->board->stats.rooms = 0;
    rt_queue_clear(&worker->to_host);
    start_host(sim, worker);
    rt_lobby_recover(sim->lobby, sim->now_us, worker->route, rt_queue_from(&worker->vault, 0),
                     suspect, false);
    rt_queue_clear(&worker->vault);
    worker->vault_start = 0;
    sim->crashes++;
}

/* True if it did anything. */
static bool run_worker(rt_sim *sim, rt_sim_worker *worker)
{
    bool busy = worker->is_dead;
    rt_memo memo;
    for (size_t size; !worker->is_dead && (size = rt_memo_peek(&worker->to_host, &memo));
         busy = true) {
        rt_host_take(worker->host, sim->now_us, &memo);
        rt_queue_drop(&worker->to_host, size);
    }
    while (!worker->is_dead && rt_host_run(worker->host, sim->now_us))
        busy = true;
    for (size_t size; (size = rt_memo_peek(&worker->to_lobby, &memo)); busy = true) {
        if (sim->overhear)
            sim->overhear(sim, &memo);
        rt_lobby_take(sim->lobby, sim->now_us, worker->route, &memo);
        rt_queue_drop(&worker->to_lobby, size);
    }
    if (worker->is_dead) {
        replace_host(sim, worker);
    } else {
        uint64_t spent = rt_host_spent_vault_bytes(worker->host);
        rt_queue_drop(&worker->vault, spent - worker->vault_start);
        worker->vault_start = spent;
    }
    return busy;
}

void rt_sim_settle_node(rt_sim *sim)
{
    for (bool busy = true; busy;) {
        busy = sim->examined.count > 0;
        while (sim->examined.count > 0)
            rt_lobby_verdict(sim->lobby, sim->now_us, sim->examined.items[--sim->examined.count],
                             NULL, NULL);
        if (!sim->store_is_stalled)
            rt_lobby_collect(sim->lobby, sim->now_us);
        rt_lobby_run(sim->lobby, sim->now_us);
        for (uint32_t route = 1; route <= sim->desc.workers; route++)
            busy |= run_worker(sim, &sim->workers[route]);
    }
}

uint64_t rt_sim_node_deadline(const rt_sim *sim)
{
    uint64_t deadline = rt_lobby_deadline(sim->lobby);
    for (uint32_t route = 1; route <= sim->desc.workers; route++) {
        uint64_t due = rt_host_deadline(sim->workers[route].host);
        deadline = RT_MIN(deadline, due);
    }
    return deadline;
}

void rt_sim_crash(rt_sim *sim, uint32_t route)
{
    sim->workers[route].is_dead = true;
}

void rt_sim_crash_soon(rt_sim *sim, uint32_t route, uint64_t *random)
{
    sim->workers[route].outputs_to_live = 1 + rt_random_below(random, MOST_OUTPUTS_TO_LIVE);
}

void rt_sim_move(rt_sim *sim, uint64_t room, uint32_t route)
{
    rt_lobby_move(sim->lobby, room, route, 0);
}

void rt_sim_reload(rt_sim *sim, const char *game)
{
    rt_lobby_reload(sim->lobby, rt_lobby_find_game(sim->lobby, rt_bytes_of_text(game))->game, 0);
}

static rt_queue save_rooms(rt_sim *sim)
{
    rt_queue saved = {0};
    rt_writer out = {0};
    rt_lobby_stop(sim->lobby, false);
    rt_sim_settle_node(sim);
    RT_EACH_INDEXED(rt_lobby_room, room, &rt_lobby_directory(sim->lobby)->rooms) {
        rt_image image;
        if (!rt_lobby_image(room, &image))
            continue;
        out.bits = 0;
        rt_image_write(&out, &image);
        rt_memo_push(&saved, &(rt_memo){.body = rt_written(&out)});
    }
    free(out.data);
    return saved;
}

void rt_sim_restart(rt_sim *sim, bool rolls_back)
{
    rt_queue saved = rolls_back ? (rt_queue){0} : save_rooms(sim);
    if (rolls_back)
        rt_queue_push(&saved, rt_queue_from(&sim->worlds, 0));
    uint64_t unrepeatable = rt_sim_unrepeatable_rooms(sim);
    rt_sim_free_node(sim);
    rt_sim_start_node(sim);
    sim->stats->unrepeatable_rooms = unrepeatable;
    rt_memo memo;
    rt_image image;
    for (size_t size; (size = rt_memo_peek(&saved, &memo)); rt_queue_drop(&saved, size))
        if (rt_image_read(memo.body, &image))
            rt_lobby_resume(sim->lobby, &image, 0, rolls_back ? (uint32_t)(sim->now_us / 1000) : 0,
                            NULL);
    free(saved.data);
    rt_sim_settle_node(sim);
}

rt_room *rt_sim_room(const rt_sim *sim, uint64_t id)
{
    const rt_lobby_room *room = rt_lobby_find_room(sim->lobby, id);
    return room ? rt_host_room(sim->workers[room->route].host, id) : NULL;
}

const rt_lobby_room *rt_sim_pick_room(const rt_sim *sim, uint64_t *random)
{
    const rt_index *rooms = &rt_lobby_directory(sim->lobby)->rooms;
    const rt_indexed *room = rt_index_next(rooms, NULL);
    for (uint32_t skip = room ? rt_random_below(random, rooms->count) : 0; skip > 0; skip--)
        room = rt_index_next(rooms, room);
    return (const rt_lobby_room *)room;
}

uint64_t rt_sim_hash(const rt_sim *sim)
{
    uint64_t hash = 0;
    for (uint32_t route = 1; route <= sim->desc.workers; route++)
        for (rt_room *room = NULL; (room = rt_host_next_room(sim->workers[route].host, room));)
            hash += rt_room_hash(room);
    return hash;
}

uint64_t rt_sim_unrepeatable_rooms(const rt_sim *sim)
{
    uint64_t count = 0;
    for (uint32_t route = 1; route <= sim->desc.workers; route++)
        count += sim->workers[route].board->stats.unrepeatable_rooms;
    return count;
}
