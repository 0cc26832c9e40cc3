/* A storm's weather: who comes and goes, and what befalls them. */
#include "cli/storm_parts.h"

#include "base/text.h"

#include <stdio.h>
#include <sys/time.h>

enum {
    HANG_S = 10,
    MOST_WORKERS = 4,
    MOST_EDITIONS = 8,
    MOST_HITS = 3,
    SMALL_BUDGET_BYTES_PER_S = 2048,
    /* Longer than either end waits for a word from the other in a room with a tick. */
    LONGEST_OUTAGE_MS = 7000,
};

static uint32_t below(rt_storm *storm, uint32_t limit)
{
    return rt_random_below(&storm->random, limit);
}

static bool one_in(rt_storm *storm, uint32_t count)
{
    return below(storm, count) == 0;
}

void rt_storm_tell(const rt_storm *storm, const char *format, ...)
{
    if (!storm->desc->narrates)
        return;
    char line[600];
    va_list arguments;
    va_start(arguments, format);
    rt_format_line(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%7.3f  %s\n", (double)(storm->sim->now_us - storm->start_us) / 1e6, line);
}

static void tell_log(rt_sim *sim, const char *line)
{
    rt_storm_tell(sim->user, "%s", line);
}

static void note_departure(rt_sim *sim, const rt_memo *memo)
{
    rt_storm *storm = sim->user;
    if (memo->kind == RT_MEMO_DEPARTED)
        RT_APPEND(storm->departures) = *memo;
}

/* ---- The network ---- */

static rt_conditions draw_network(rt_storm *storm)
{
    static const rt_conditions networks[] = {
        {0}, {20, 5, 0, 0}, {60, 20, 2, 0}, {100, 30, 10, 2}, {200, 40, 25, 5}, {400, 150, 5, 10},
    };
    return networks[below(storm, RT_LENGTH(networks))];
}

static bool gets_through(rt_sim_client *client, bool to_server, rt_bytes bytes)
{
    (void)bytes;
    const rt_storm *storm = client->sim->user;
    const rt_storm_player *player = storm->players.items[client->index];
    return client->sim->now_us >= (to_server ? player->mute_until_us : player->deaf_until_us);
}

/* ---- Players ---- */

static rt_storm_player *connect_player(rt_storm *storm, rt_client_desc desc)
{
    static const char *const transports[] = {
        [RT_TRANSPORT_ANY] = "any", [RT_TRANSPORT_UDP] = "udp", [RT_TRANSPORT_WEBSOCKET] = "ws"};
    rt_storm_player *player = RT_NEW(rt_storm_player, 1);
    RT_APPEND(storm->players) = player;
    snprintf(player->name, sizeof player->name, "bot %u", storm->players.count);
    desc.name = player->name;
    desc.transport = (rt_transport)below(storm, RT_LENGTH(transports));
    desc.conditions = one_in(storm, 4) ? draw_network(storm) : storm->network;
    rt_count_mail(&desc, &player->mail);
    player->desc = desc;
    rt_error error;
    player->in_sim = rt_sim_connect(storm->sim, &desc, &error);
    RT_ASSERT(player->in_sim, "a client is refused for what `sim` has not tried first");
    player->client = player->in_sim->client;
    player->in_sim->autoplays = true;
    player->in_sim->autoplay.unsent_types = storm->unsent_types;
    player->in_sim->poll_us = one_in(storm, 4) ? 1000000 / 60 : 0;
    rt_storm_tell(storm, "%s %s over %s, with rtt=%u,loss=%g%s", player->name,
                  desc.ticket                 ? "has its ticket"
                  : desc.spectate             ? "comes to watch"
                  : desc.how == RT_JOIN_QUEUE ? "queues"
                                              : "comes",
                  transports[desc.transport], desc.conditions.rtt_ms, desc.conditions.loss_percent,
                  desc.rules ? ", and predicts" : "");
    return player;
}

static void add_player(rt_storm *storm)
{
    const rt_game *game = storm->desc->game;
    const rt_schema *schema = rt_lobby_game(storm->sim->lobby, 0)->schema;
    rt_client_desc desc = {.schema = game->schema, .options = storm->desc->options};
    desc.spectate = schema->spectators > 0 && one_in(storm, 8);
    desc.how = !desc.spectate && one_in(storm, 8) ? RT_JOIN_QUEUE : RT_JOIN_OR_CREATE;
    desc.rules = game->rules && one_in(storm, 2) ? game : NULL;
    connect_player(storm, desc);
}

static uint32_t count_players(const rt_storm *storm)
{
    uint32_t count = 0;
    for (rt_storm_player *player = NULL; (player = rt_storm_next(storm, player));)
        count++;
    return count;
}

/* Outages that ran into each other would outlast any hold, and that is no fault. */
static bool is_up(const rt_storm *storm, const rt_storm_player *player)
{
    uint64_t troubled_us =
        RT_MAX(RT_MAX(player->deaf_until_us, player->mute_until_us), player->hidden_until_us);
    return player->client && rt_client_status(player->client) == RT_STATUS_PLAYING &&
           !player->is_leaving && (!troubled_us || player->client->frame_us > troubled_us) &&
           storm->sim->now_us >= troubled_us;
}

static uint64_t draw_end_of_outage(rt_storm *storm)
{
    uint32_t longest_ms = one_in(storm, 2) ? LONGEST_OUTAGE_MS : LONGEST_OUTAGE_MS / 10;
    return storm->sim->now_us + 1000 * (uint64_t)(1 + below(storm, longest_ms));
}

/* False if nobody comes back for the seat. */
static bool take_over(rt_storm *storm, rt_storm_player *player)
{
    char ticket[RT_TICKET_TEXT_BYTES];
    snprintf(ticket, sizeof ticket, "%s", rt_client_ticket(player->client));
    rt_storm_tell(storm, "%s ends without a word", player->name);
    uint32_t last_post = player->client->last_post;
    size_t open_requests = rt_queue_size(&player->client->requests) / sizeof(uint32_t);
    player->mute_until_us = RT_NEVER;
    rt_storm_retire(storm, player);
    if (one_in(storm, 8))
        return false;
    rt_client_desc desc = player->desc;
    desc.ticket = ticket;
    desc.how = RT_JOIN_OR_CREATE;
    rt_storm_player *heir = connect_player(storm, desc);
    heir->room = player->room;
    heir->stay = player->stay;
    heir->mail.last = last_post;
    heir->orphaned_answers = player->orphaned_answers + open_requests;
    return true;
}

static void partition(rt_storm *storm, rt_storm_player *first)
{
    uint64_t until_us = draw_end_of_outage(storm);
    bool hits_all = one_in(storm, 4);
    enum { BOTH, DEAF, MUTE } way = below(storm, 3);
    for (rt_storm_player *player = NULL; (player = rt_storm_next(storm, player));) {
        if (player != first && !(hits_all && is_up(storm, player)))
            continue;
        player->deaf_until_us = way == MUTE ? 0 : until_us;
        player->mute_until_us = way == DEAF ? 0 : until_us;
        rt_storm_tell(storm, "%s %s for %.3f s", player->name,
                      way == BOTH   ? "is cut off"
                      : way == DEAF ? "hears nothing"
                                    : "is not heard",
                      (double)(until_us - storm->sim->now_us) / 1e6);
    }
}

static bool trouble_player(rt_storm *storm, rt_trouble trouble)
{
    rt_storm_player *player = NULL;
    uint32_t count = 0;
    for (rt_storm_player *each = NULL; (each = rt_storm_next(storm, each));)
        if (is_up(storm, each) && one_in(storm, ++count))
            player = each;
    if (!player)
        return false;
    if (trouble == RT_TROUBLE_PARTITION) {
        partition(storm, player);
    } else if (trouble == RT_TROUBLE_TAKEOVER) {
        return take_over(storm, player);
    } else if (trouble == RT_TROUBLE_HIDDEN_TAB) {
        rt_storm_tell(storm, "%s is hidden", player->name);
        player->hidden_until_us = draw_end_of_outage(storm);
        player->in_sim->poll_us = 0;
        player->in_sim->throttle_us = 1000000;
        rt_client_set_hidden(player->client, true);
    } else if (trouble == RT_TROUBLE_LEAVING) {
        rt_storm_tell(storm, "%s leaves", player->name);
        player->is_leaving = true;
        player->in_sim->autoplays = false;
        rt_client_leave(player->client);
    } else {
        rt_storm_tell(storm, "%s has a new address", player->name);
        if (player->in_sim->transport == RT_TRANSPORT_WEBSOCKET)
            rt_sim_hang_up(player->in_sim);
        else
            player->in_sim->port++;
    }
    return true;
}

/* ---- The server ---- */

/* The rules stay the same. Half of the time the schema gains an enum: that changes no layout, but
 * rooms are carried over by name, and clients have an old schema from then on. */
static bool reload(rt_storm *storm)
{
    uint32_t count = storm->editions.count;
    if (count == MOST_EDITIONS)
        return false;
    const rt_game *last = count ? storm->editions.items[count - 1] : storm->desc->game;
    bool grows = one_in(storm, 2);
    size_t size = strlen(last->schema) + 64;
    rt_game *game = rt_allocate(1, sizeof *game + size);
    *game = *last;
    game->schema = (char *)(game + 1);
    snprintf((char *)(game + 1), size, grows ? "%s\nenum AddedByStorm%u { nothing }\n" : "%s",
             last->schema, count);
    RT_APPEND(storm->editions) = game;
    rt_storm_tell(storm, "the game is reloaded, with %s schema", grows ? "a new" : "the same");
    rt_error error;
    if (rt_sim_add_game(storm->sim, game, &error) != RT_OK)
        rt_storm_fail(storm, "the game could not be reloaded: %s", error.text);
    rt_lobby_reload(storm->sim->lobby, 0, 0);
    return true;
}

static void disarm_workers(rt_sim *sim)
{
    for (uint32_t route = 1; route <= sim->desc.workers; route++)
        sim->workers[route].outputs_to_live = 0;
}

static void restart(rt_storm *storm)
{
    rt_storm_tell(storm, "the server restarts");
    /* A room whose worker dies during the stop resumes only on the same code, by design. */
    RT_EACH_KNOWN_ROOM(room, storm->sim->lobby)
        if (room->edition != rt_lobby_game(storm->sim->lobby, 0))
            disarm_workers(storm->sim);
    rt_sim_restart(storm->sim, false);
}

static bool trouble_server(rt_storm *storm, rt_trouble trouble)
{
    rt_sim *sim = storm->sim;
    const rt_lobby_room *room = rt_sim_pick_room(sim, &storm->random);
    if (trouble == RT_TROUBLE_RELOAD)
        return reload(storm);
    if (trouble == RT_TROUBLE_RESTART) {
        restart(storm);
    } else if (trouble == RT_TROUBLE_SLOW_STORE) {
        sim->store_is_stalled = !sim->store_is_stalled;
        rt_storm_tell(storm, "the store %s", sim->store_is_stalled ? "stalls" : "answers again");
    } else if (trouble == RT_TROUBLE_CRASH) {
        uint32_t route =
            room && !one_in(storm, 4) ? room->route : 1 + below(storm, sim->desc.workers);
        rt_storm_tell(storm, "worker %u is about to crash", route);
        rt_sim_crash_soon(sim, route, &storm->random);
    } else if (room && sim->desc.workers > 1) {
        rt_storm_tell(storm, "room %llu moves", (unsigned long long)room->entry.listing.id);
        rt_sim_move(sim, room->entry.listing.id, 0);
    } else {
        return false;
    }
    return true;
}

/* Faults hide where two troubles meet, so they often come together. */
static void make_trouble(rt_storm *storm)
{
    static const rt_trouble bag[] = {
        RT_TROUBLE_CRASH,       RT_TROUBLE_CRASH,      RT_TROUBLE_CRASH,
        RT_TROUBLE_MOVE,        RT_TROUBLE_MOVE,       RT_TROUBLE_RELOAD,
        RT_TROUBLE_RELOAD,      RT_TROUBLE_RESTART,    RT_TROUBLE_PARTITION,
        RT_TROUBLE_PARTITION,   RT_TROUBLE_PARTITION,  RT_TROUBLE_NEW_ADDRESS,
        RT_TROUBLE_NEW_ADDRESS, RT_TROUBLE_HIDDEN_TAB, RT_TROUBLE_TAKEOVER,
        RT_TROUBLE_TAKEOVER,    RT_TROUBLE_LEAVING,    RT_TROUBLE_LEAVING,
        RT_TROUBLE_SLOW_STORE,
    };
    for (uint32_t hits = 1 + below(storm, MOST_HITS); hits > 0; hits--) {
        rt_trouble trouble = bag[below(storm, RT_LENGTH(bag))];
        storm->report->troubles[trouble] += trouble <= RT_TROUBLE_RESTART
                                                ? trouble_server(storm, trouble)
                                                : trouble_player(storm, trouble);
    }
}

/* ---- Time ---- */

static void expect_step_within(time_t seconds)
{
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_sec = seconds}, NULL);
}

void rt_storm_step(rt_storm *storm)
{
    expect_step_within(HANG_S);
    rt_sim_run(storm->sim, RT_STORM_STEP_US);
    for (rt_storm_player *player = NULL; (player = rt_storm_next(storm, player));) {
        if (player->in_sim->throttle_us && storm->sim->now_us >= player->hidden_until_us) {
            player->in_sim->throttle_us = 0;
            rt_client_set_hidden(player->client, false);
        }
        rt_storm_watch(storm, player);
    }
}

static void blow(rt_storm *storm)
{
    const rt_storm_desc *desc = storm->desc;
    for (uint32_t first = 1 + below(storm, desc->clients); first > 0; first--)
        add_player(storm);
    uint64_t end_us = storm->start_us + (uint64_t)(desc->seconds * 1e6);
    while (storm->sim->now_us < end_us && !storm->report->failure.text[0]) {
        if (one_in(storm, 25) && count_players(storm) < desc->clients)
            add_player(storm);
        if (one_in(storm, storm->calm_steps))
            make_trouble(storm);
        rt_storm_step(storm);
    }
    rt_storm_tell(storm, "the weather clears");
    disarm_workers(storm->sim);
    storm->sim->store_is_stalled = false;
    for (rt_storm_player *player = NULL; (player = rt_storm_next(storm, player));)
        rt_client_set_conditions(player->client, &(rt_conditions){0});
}

static void free_storm(rt_storm *storm)
{
    rt_sim_destroy(storm->sim);
    for (uint32_t i = 0; i < storm->players.count; i++)
        free(storm->players.items[i]);
    for (uint32_t i = 0; i < storm->editions.count; i++)
        free(storm->editions.items[i]);
    free((void *)storm->players.items);
    free((void *)storm->editions.items);
    free(storm->departures.items);
}

bool rt_storm_run(const rt_storm_desc *desc, uint64_t seed, rt_storm_report *report)
{
    rt_storm storm = {desc, report, .random = rt_mix(seed)};
    report->failure.text[0] = '\0';
    storm.network = draw_network(&storm);
    storm.unsent_types = one_in(&storm, 4) ? 0 : rt_random_next(&storm.random);
    storm.calm_steps = 10U << below(&storm, 4);
    uint32_t workers = 1 + below(&storm, MOST_WORKERS);
    rt_sim *sim = storm.sim = rt_sim_create(
        &(rt_sim_desc){seed, workers, one_in(&storm, 6) ? SMALL_BUDGET_BYTES_PER_S : 0,
                       .checks_determinism = !desc->unchecked && seed % 4 == 1});
    storm.start_us = sim->now_us;
    sim->user = &storm;
    sim->filter = gets_through;
    sim->log = tell_log;
    sim->overhear = note_departure;
    rt_result result = rt_sim_add_game(sim, desc->game, &report->failure);
    for (uint32_t i = 0; result == RT_OK && i < desc->settings.count; i++)
        result = rt_sim_set_option(sim, desc->settings.items[i], &report->failure);
    if (result == RT_OK) {
        blow(&storm);
        rt_storm_check_calm(&storm);
    }
    report->tally.crashes += sim->crashes;
    free_storm(&storm);
    expect_step_within(0);
    return !report->failure.text[0];
}
