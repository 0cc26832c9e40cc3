#include "join/hall.h"

#include "base/text.h"
#include "server/hosting.h"

enum { MOST_CUT_OFF = 256 };

simulated_hall hall;
const rt_conditions bad_network = {
    .rtt_ms = 150, .jitter_ms = 60, .loss_percent = 10, .duplicate_percent = 5};
static bool are_cut_off[MOST_CUT_OFF];

/* ---- The rules ---- */

static void admit(rt_room *room, const rt_applicant *applicant)
{
    if (strcmp(applicant->name, "Mallory") == 0)
        rt_reject(room, applicant->is_spectator ? "no peeking" : applicant->player);
}

static void join(rt_room *room, rt_seat seat)
{
    RT_SET_TEXT(Piece_spawn(room, seat)->name, rt_seat_name(room, seat));
}

static void on_order(rt_room *room, rt_seat from, const Order *given)
{
    if (given->deed == Deed_kick)
        rt_kick(room, given->seat, "out you go");
    else if (given->deed == Deed_ban)
        rt_ban(room, given->seat, (uint32_t)given->amount, "and stay out", 0);
    else if (given->deed == Deed_lock)
        rt_lock(room, given->amount);
    else if (given->deed == Deed_close)
        rt_close(room, "that was that");
    else if (given->deed == Deed_round)
        State_of(room)->round = given->amount;
    else if (given->deed == Deed_score)
        Piece_of(room, from)->score = given->amount;
    else
        rt_rate_teams(room, rt_team(room, from), 0);
}

RT_GAME(.admit = admit, .join = join, .on_Order = on_order);

/* ---- The node ---- */

void add_edition(const char *settings)
{
    static const char seats[] = "seats 1..4";
    require(hall.edition_count < MOST_EDITIONS, "too many editions");
    edition *added = &hall.editions[hall.edition_count++];
    const char *text = MEET_SCHEMA;
    const char *at = strstr(text, seats);
    snprintf(added->schema, sizeof added->schema, "%.*s%s%s", (int)(at - text), text,
             *settings ? settings : seats, at + strlen(seats));
    added->game = (rt_game){RT_GAME_ABI, added->schema,
                            strstr(settings, "ready") ? NULL : rt_this_game.rules};
    rt_error error;
    require(rt_sim_add_game(hall.sim, &added->game, &error) == RT_OK, "%s", error.text);
}

static bool passes(rt_sim_client *client, bool to_server, rt_bytes bytes)
{
    (void)to_server, (void)bytes;
    return client->index >= MOST_CUT_OFF || !are_cut_off[client->index];
}

void open_hall(rt_sim_desc desc, const char *settings)
{
    close_hall(NULL);
    desc.workers = desc.workers ? desc.workers : WORKERS;
    hall.sim = rt_sim_create(&desc);
    hall.sim->filter = passes;
    add_edition(settings);
}

int close_hall(void **state)
{
    (void)state;
    if (hall.sim)
        rt_sim_destroy(hall.sim);
    for (uint32_t i = 0; i < hall.visitors.count; i++) {
        free(hall.visitors.items[i]->shown);
        free(hall.visitors.items[i]);
    }
    free((void *)hall.visitors.items);
    hall = (simulated_hall){0};
    memset(are_cut_off, 0, sizeof are_cut_off);
    return 0;
}

void run_ms(uint64_t duration_ms)
{
    rt_sim_run(hall.sim, duration_ms * 1000);
}

void crash_all(void)
{
    for (EACH_ROUTE(route))
        rt_sim_crash(hall.sim, route);
}

void cut_off(const visitor *who, bool is_cut)
{
    require(who->sim->index < MOST_CUT_OFF, "too many visitors");
    are_cut_off[who->sim->index] = is_cut;
}

void ban(const char *player, const char *game, uint32_t seconds)
{
    rt_store_request request = {RT_STORE_BAN, .text = "by the operator"};
    RT_SET_TEXT(request.player, player);
    RT_SET_TEXT(request.game, game);
    request.until_ms = seconds ? RT_SIM_UNIX_MS + hall.sim->now_us / 1000 + seconds * 1000ULL : 0;
    rt_lobby_query(hall.sim->lobby, &request, (rt_errand){0});
}

uint32_t room_count(void)
{
    return hall.sim->lobby->directory.rooms.count;
}

uint32_t seats_of(const char *player)
{
    uint32_t count = 0;
    for (EACH_ROUTE(route))
        for (rt_room *room = NULL; (room = rt_host_next_room(hall.sim->workers[route].host, room));)
            for (rt_seat at = 0; at < (rt_seat)rt_all_seats(room->schema); at++)
                count += strcmp(rt_player(room, at), player) == 0;
    return count;
}

void expect_all_forgotten(void)
{
    for (uint32_t i = 0; i < hall.visitors.count; i++)
        if (hall.visitors.items[i]->sim->client)
            rt_sim_destroy_client(hall.visitors.items[i]->sim);
    run_ms(70000);
    const rt_lobby *lobby = hall.sim->lobby;
    const rt_index *indexes[] = {
        &lobby->directory.rooms, &lobby->codes,    &lobby->bookings,
        &lobby->lines,           &lobby->parties,  &lobby->waiters,
        &lobby->waiting_nonces,  &lobby->watchers, &lobby->waiting_players};
    for (size_t i = 0; i < RT_LENGTH(indexes); i++)
        require(indexes[i]->count == 0, "the lobby's index %zu holds %u", i, indexes[i]->count);
    assert_null(lobby->oldest_booking);
    for (EACH_ROUTE(route)) {
        const rt_host *host = hall.sim->workers[route].host;
        assert_int_equal(host->peers.count + host->rooms.count + host->asking.count, 0);
        assert_int_equal(lobby->workers[route].rooms + lobby->workers[route].weight_us, 0);
    }
    assert_int_equal(rt_lobby_deadline(lobby), RT_NEVER);
}

/* ---- Visitors ---- */

static void take_waiting(rt_client *client, uint32_t people)
{
    ((visitor *)rt_client_user(client))->people = people;
}

static void take_rooms(rt_client *client, const rt_room_info *rooms, uint32_t count)
{
    visitor *who = rt_client_user(client);
    require(count <= MOST_SHOWN, "too many rooms");
    who->shown = who->shown ? who->shown : RT_NEW(shown_room, MOST_SHOWN);
    who->lists++;
    who->shown_count = count;
    for (uint32_t i = 0; i < count; i++) {
        who->shown[i].info = rooms[i];
        RT_SET_TEXT(who->shown[i].json, rooms[i].json);
    }
}

visitor *visit(rt_client_desc desc)
{
    visitor *who = RT_NEW(visitor, 1);
    RT_APPEND(hall.visitors) = who;
    desc.schema = hall.editions[0].schema;
    desc.on = (rt_client_callbacks){.waiting = take_waiting, .rooms = take_rooms};
    desc.user = who;
    if (desc.transport == RT_TRANSPORT_ANY)
        desc.transport = RT_TRANSPORT_UDP + hall.visitors.count % 2;
    if (desc.conditions.rtt_ms == 0)
        desc.conditions = hall.conditions;
    rt_error error;
    who->sim = rt_sim_connect(hall.sim, &desc, &error);
    require(who->sim, "%s", error.text);
    who->sim->network = hall.network;
    who->client = who->sim->client;
    return who;
}

bool is_playing(const visitor *who)
{
    return rt_client_status(who->client) == RT_STATUS_PLAYING;
}

bool is_waiting(const visitor *who)
{
    return rt_client_status(who->client) == RT_STATUS_WAITING;
}

bool is_closed(const visitor *who)
{
    return rt_client_status(who->client) == RT_STATUS_CLOSED;
}

static void expect_open(const visitor *who)
{
    const char *detail;
    rt_reason reason = rt_client_reason(who->client, &detail);
    require(!is_closed(who), "visitor %u closed as %s (%s)", who->sim->index,
            rt_reason_name(reason), detail);
}

void expect_seat(const visitor *who)
{
    for (int i = 0; i < 600 && !is_playing(who) && !is_closed(who); i++)
        run_ms(50);
    require(
        is_playing(who) || is_closed(who), "with seed %llu, visitor %u has no seat, and %u wait",
        (unsigned long long)hall.sim->desc.seed, who->sim->index, hall.sim->lobby->waiters.count);
    expect_open(who);
}

visitor *seat(rt_client_desc desc)
{
    visitor *who = visit(desc);
    expect_seat(who);
    return who;
}

visitor *wait_in_lobby(rt_client_desc desc)
{
    visitor *who = visit(desc);
    RUN_UNTIL(rt_client_status(who->client) != RT_STATUS_CONNECTING, 30000);
    expect_open(who);
    return who;
}

const char *expect_close(const visitor *who, rt_reason reason)
{
    const char *detail;
    RUN_UNTIL(is_closed(who), 90000);
    rt_reason given = rt_client_reason(who->client, &detail);
    require(given == reason, "closed as %s (%s), not as %s", rt_reason_name(given), detail,
            rt_reason_name(reason));
    return detail;
}

const char *expect_refusal(rt_client_desc desc, rt_reason reason)
{
    const visitor *who = visit(desc);
    const char *detail = expect_close(who, reason);
    assert_int_equal(room_id(who), 0);
    return detail;
}

void leave(const visitor *who)
{
    rt_client_leave(who->client);
    expect_close(who, RT_REASON_LEFT);
}

void order(const visitor *who, Deed deed, rt_seat seat, int32_t amount)
{
    assert_int_equal(Order_post(who->client, &(Order){deed, seat, amount}), RT_OK);
    RUN_UNTIL(who->client->outbox.count == 0 || is_closed(who), 30000);
}

uint64_t room_id(const visitor *who)
{
    return rt_client_room(who->client);
}

rt_room *room_of(const visitor *who)
{
    rt_room *room = rt_sim_room(hall.sim, room_id(who));
    require(room, "the visitor's room is gone");
    return room;
}

int32_t team_of(const visitor *who)
{
    return rt_team(room_of(who), rt_client_seat(who->client));
}

const char *code_of(const visitor *who)
{
    return rt_client_room_code(who->client);
}

const char *player_of(const visitor *who)
{
    return rt_client_player(who->client);
}

const char *token_of(const visitor *who)
{
    return rt_client_token(who->client);
}
