#define RT_GAME_SYMBOL probe_game
#include "host/world.h"

#include "base/random.h"

#include <stdio.h>

simulated_world world;
const rt_conditions awful_network = {
    .rtt_ms = 100, .jitter_ms = 60, .loss_percent = 25, .duplicate_percent = 10};

static uint8_t pattern_at(uint32_t index, uint32_t size)
{
    return (uint8_t)(index + (index >> 8) * 7 + (index >> 16) * 31 + size);
}

static void fill(uint8_t *bytes, uint32_t size)
{
    for (uint32_t i = 0; i < size; i++)
        bytes[i] = pattern_at(i, size);
}

static void check_filling(const uint8_t *bytes, uint32_t size)
{
    for (uint32_t i = 0; i < size; i++)
        require(bytes[i] == pattern_at(i, size), "byte %u of %u is wrong", i, size);
}

/* ---- The rules ---- */

static void create(rt_room *room)
{
    const Options *options = Options_of(room);
    rt_hold_seats(room, (uint32_t)options->hold_ms, options->bot_plays);
    world.secret = (uint32_t)options->secret;
    if (options->stillborn)
        rt_close(room, "never opened");
}

static void join(rt_room *room, rt_seat seat)
{
    world.joins++;
    State_of(room)->joins++;
    Pawn_spawn(room, seat);
}

static void leave(rt_room *room, rt_seat seat, rt_reason reason)
{
    assert_non_null(Pawn_of(room, seat));
    world.leaves++;
    State_of(room)->leaves++;
    world.leave_reason = reason;
}

static void away(rt_room *room, rt_seat seat)
{
    world.aways++;
    Pawn_of(room, seat)->away = true;
}

static void back(rt_room *room, rt_seat seat)
{
    world.backs++;
    Pawn_of(room, seat)->away = false;
}

static void count_down(rt_room *room, Pawn *pawn)
{
    Down_send(room, rt_to_seat(pawn->owner), &(Down){++pawn->told});
}

static void tick(rt_room *room)
{
    State_of(room)->ticks++;
    if (Options_of(room)->chatter)
        RT_EACH(Pawn, pawn, room)
            count_down(room, pawn);
}

static void timer(rt_room *room, int32_t tag, uint32_t subject)
{
    (void)tag, (void)subject;
    State_of(room)->timers++;
}

static void think(rt_room *room, rt_seat seat, Input *input)
{
    (void)room, (void)seat;
    if (rt_dt(room) > 0)
        input->dx = -1;
}

static void steer(Pawn *pawn, const Input *input, const Step *step)
{
    pawn->x = rt_clamp(pawn->x + (float)input->dx * 10 * step->dt, 0, 1024);
}

static void on_up(rt_room *room, rt_seat from, const Up *up)
{
    Pawn *pawn = Pawn_of(room, from);
    if (pawn->epoch != (int32_t)room->epoch && up->number > pawn->heard)
        pawn->heard = up->number - 1;
    pawn->epoch = (int32_t)room->epoch;
    assert_int_equal(up->number, ++pawn->heard);
}

static void on_upload(rt_room *room, rt_seat from, const Upload *message)
{
    (void)room, (void)from;
    check_filling(message->data.items, message->data.count);
    world.uploads++;
}

static void on_blip(rt_room *room, rt_seat from, const Blip *blip)
{
    world.blips++;
    Blop_send(room, rt_to_seat(from), &(Blop){blip->number});
}

static void on_say(rt_room *room, rt_seat from, const Say *say)
{
    (void)room, (void)from, (void)say;
    world.says++;
}

static void on_order(rt_room *room, rt_seat from, const Order *wanted)
{
    static Download download;
    switch (wanted->deed) {
    case Deed_kick:
        rt_kick(room, wanted->amount, "out you go");
        break;
    case Deed_close:
        rt_close(room, "game over");
        break;
    case Deed_lock:
        rt_lock(room, true);
        break;
    case Deed_download:
        download.data.count = (uint32_t)wanted->amount;
        fill(download.data.items, download.data.count);
        Download_send(room, rt_to_all(), &download);
        break;
    case Deed_count:
        for (int32_t i = 0; i < wanted->amount; i++)
            RT_EACH(Pawn, pawn, room)
                count_down(room, pawn);
        break;
    default:
        rt_after(room, (uint32_t)wanted->amount, 0, (uint32_t)from);
    }
}

static void on_divide(rt_room *room, rt_seat from, const Divide *asked, DivideReply *reply)
{
    Pawn_of(room, from)->asked++;
    if (asked->b == 0)
        rt_reject(room, "not by zero");
    else
        reply->quotient = asked->a / asked->b;
}

RT_GAME(.create = create, .join = join, .leave = leave, .away = away, .back = back, .tick = tick,
        .timer = timer, .think = think, .steer_Pawn = steer, .on_Up = on_up, .on_Upload = on_upload,
        .on_Blip = on_blip, .on_Say = on_say, .on_Order = on_order, .on_Divide = on_divide);

/* ---- The world ---- */

/* `with` is no longer than `part`. */
static void replace(const char *part, const char *with)
{
    char *at = strstr(world.schema, part);
    require(at, "the schema has no \"%s\"", part);
    memset(at, ' ', strlen(part));
    for (size_t i = 0; with[i]; i++)
        at[i] = with[i];
}

void start_node(uint64_t seed, pace pace, uint32_t workers, const char *more_schema)
{
    static Rules tickless_rules;
    end_world(NULL);
    world.sim = rt_sim_create(&(rt_sim_desc){.seed = seed, .workers = workers});
    world.game = probe_game;
    world.game.schema = world.schema;
    snprintf(world.schema, sizeof world.schema, "%s%s", PROBE_SCHEMA, more_schema);
    if (pace == TICKLESS) {
        replace("tick 60\nseats 1..4", "tick none\nseats 4");
        replace("smooth predicted", "");
        replace("input { dx: int -1..1 }", "");
        tickless_rules = *(const Rules *)probe_game.rules;
        tickless_rules.tick = NULL;
        tickless_rules.steer_Pawn = NULL;
        world.game.rules = &tickless_rules;
    }
    rt_error error;
    require(rt_sim_add_game(world.sim, &world.game, &error) == RT_OK, "%s", error.text);
}

void start_world(uint64_t seed, pace pace)
{
    start_node(seed, pace, 1, "");
}

void add_code(const char *more_schema, const Rules *rules)
{
    require(world.code_count < MAX_CODES, "too many editions");
    later_code *code = &world.codes[world.code_count++];
    snprintf(code->schema, sizeof code->schema, "%s%s", world.schema, more_schema);
    code->game = (rt_game){RT_GAME_ABI, code->schema, rules ? rules : world.game.rules};
    rt_error error;
    require(rt_sim_add_game(world.sim, &code->game, &error) == RT_OK, "%s", error.text);
}

int end_world(void **state)
{
    (void)state;
    if (world.sim)
        rt_sim_destroy(world.sim);
    world = (simulated_world){0};
    return 0;
}

void run_ms(uint64_t duration_ms)
{
    rt_sim_run(world.sim, duration_ms * 1000);
}

bool lose_all(rt_sim_client *client, bool to_server, rt_bytes bytes)
{
    (void)client, (void)to_server, (void)bytes;
    return false;
}

bool lose_first_players(rt_sim_client *client, bool to_server, rt_bytes bytes)
{
    (void)to_server, (void)bytes;
    return client->index != 0;
}

/* ---- Players ---- */

static player *note(rt_client *client, uint64_t what)
{
    player *who = rt_client_user(client);
    who->trace = rt_mix(rt_mix(who->trace + what) + world.sim->now_us);
    return who;
}

static void take_message(rt_client *client, uint32_t type, const void *message)
{
    player *who = note(client, type);
    const Download *download = message;
    if (type == Down_TYPE && who->rollbacks != client->stats.rollbacks) {
        who->rollbacks = client->stats.rollbacks;
        who->downs = (uint32_t)((const Down *)message)->number - 1;
    }
    if (type == Down_TYPE)
        assert_int_equal(((const Down *)message)->number, ++who->downs);
    if (type == Download_TYPE)
        check_filling(download->data.items, download->data.count);
    who->downloads += type == Download_TYPE;
    who->blops += type == Blop_TYPE;
}

static void take_reply(rt_client *client, uint32_t number, uint32_t type, const void *reply)
{
    player *who = note(client, number);
    assert_int_equal(type, Divide_TYPE);
    assert_true(number > who->reply_number);
    who->replies++;
    who->reply_number = number;
    who->quotient = (uint32_t)((const DivideReply *)reply)->quotient;
}

static void take_refusal(rt_client *client, uint32_t number, rt_reason reason, const char *detail)
{
    player *who = note(client, reason);
    who->refusals++;
    who->refused_number = number;
    who->refusal = reason;
    RT_SET_TEXT(who->refusal_detail, detail);
}

player *add_player(rt_client_desc desc)
{
    require(world.sim->clients.count < MAX_PLAYERS, "too many players");
    player *who = &world.players[world.sim->clients.count];
    desc.schema = desc.schema ? desc.schema : world.schema;
    desc.on = (rt_client_callbacks){
        .message = take_message, .reply = take_reply, .refusal = take_refusal};
    desc.user = who;
    rt_error error;
    who->sim = rt_sim_connect(world.sim, &desc, &error);
    require(who->sim, "%s", error.text);
    who->client = who->sim->client;
    return who;
}

bool is_playing(const player *who)
{
    return rt_client_status(who->client) == RT_STATUS_PLAYING;
}

player *seat_player(rt_client_desc desc)
{
    player *who = add_player(desc);
    RUN_UNTIL(is_playing(who), 15000);
    return who;
}

const char *expect_close(const player *who, rt_reason reason)
{
    const char *detail;
    RUN_UNTIL(rt_client_status(who->client) == RT_STATUS_CLOSED, 90000);
    rt_reason given = rt_client_reason(who->client, &detail);
    require(given == reason, "closed as %s (%s), not as %s", rt_reason_name(given), detail,
            rt_reason_name(reason));
    return detail;
}

void send_up(player *who)
{
    assert_int_equal(Up_post(who->client, &(Up){(int32_t)++who->ups}), RT_OK);
}

void upload(const player *who, uint32_t size)
{
    static Upload message;
    message.data.count = size;
    fill(message.data.items, size);
    assert_int_equal(Upload_post(who->client, &message), RT_OK);
}

void order(const player *who, Deed deed, int32_t amount)
{
    assert_int_equal(Order_post(who->client, &(Order){deed, amount}), RT_OK);
}

void expect_all_delivered(const player *who)
{
    RUN_UNTIL(is_playing(who) && pawn_of(who)->heard == (int32_t)who->ups, 30000);
    uint32_t told = (uint32_t)pawn_of(who)->told;
    RUN_UNTIL(who->downs >= told, 30000);
    assert_int_equal(who->refusals, 0);
    assert_int_equal(stats_of(who).desyncs, 0);
}

rt_room *room_of(const player *who)
{
    rt_room *room = rt_sim_room(world.sim, rt_client_room(who->client));
    require(room, "the player's room is gone");
    return room;
}

Pawn *pawn_of(const player *who)
{
    Pawn *pawn = Pawn_of(room_of(who), rt_client_seat(who->client));
    require(pawn, "the player's seat is gone");
    return pawn;
}

uint32_t route_of(const player *who)
{
    return ((const rt_hosted_room *)room_of(who)->hooks.context)->host->desc.route;
}

rt_peer *peer_of(const player *who)
{
    const rt_hosted_room *hosted = room_of(who)->hooks.context;
    rt_peer *peer = hosted->seats[rt_client_seat(who->client)].peer;
    require(peer, "the player has no connection");
    return peer;
}

rt_client_stats stats_of(const player *who)
{
    return rt_client_get_stats(who->client);
}
