#include "owned/table.h"

rt_sim *sim;
player players[5];

static void on_done(rt_client *client, uint32_t number, rt_id id)
{
    player *self = rt_client_user(client);
    assert_true(number > 0);
    self->dones++;
    self->done_id = id;
}

static void on_refusal(rt_client *client, uint32_t number, rt_reason reason, const char *detail)
{
    (void)number;
    player *self = rt_client_user(client);
    self->refusals++;
    self->reason = reason;
    RT_SET_TEXT(self->detail, detail);
}

static void on_message(rt_client *client, uint32_t type, const void *message)
{
    player *self = rt_client_user(client);
    self->messages[type]++;
    if (type == Shout_TYPE)
        self->shout = *(const Shout *)message;
}

void run_ms(uint32_t ms)
{
    rt_sim_run(sim, ms * 1000ULL);
}

player *seat_player(uint32_t index, rt_client_desc desc)
{
    player *self = &players[index];
    desc.schema = desc.schema ? desc.schema : YARD_SCHEMA;
    desc.on = (rt_client_callbacks){.done = on_done, .refusal = on_refusal, .message = on_message};
    desc.user = self;
    rt_error error;
    *self = (player){.sim = rt_sim_connect(sim, &desc, &error)};
    require(self->sim, "%s", error.text);
    self->client = self->sim->client;
    for (int i = 0; i < 100 && rt_client_status(self->client) != RT_STATUS_PLAYING; i++)
        run_ms(100);
    assert_int_equal(rt_client_status(self->client), RT_STATUS_PLAYING);
    return self;
}

void open_table(const rt_game *game, uint32_t count, rt_conditions conditions)
{
    static const rt_game bare = {.abi = RT_GAME_ABI, .schema = YARD_SCHEMA};
    rt_error error;
    sim = rt_sim_create(&(rt_sim_desc){.seed = 7, .workers = 2, .checks_determinism = true});
    game = game ? game : &bare;
    require(rt_sim_add_game(sim, game, &error) == RT_OK, "%s", error.text);
    for (uint32_t i = 0; i < count; i++)
        seat_player(i, (rt_client_desc){.conditions = conditions, .schema = game->schema});
    run_ms(500);
}

int close_table(void **state)
{
    (void)state;
    uint64_t faults = 0;
    for (uint32_t route = 1; route <= 2; route++)
        faults += sim->workers[route].board->stats.unrepeatable_rooms;
    for (uint32_t i = 0; i < sim->clients.count; i++)
        if (sim->clients.items[i]->client)
            faults += rt_client_get_stats(sim->clients.items[i]->client).desyncs;
    rt_sim_destroy(sim);
    return faults > 0;
}

rt_room *the_room(void)
{
    rt_room *room = rt_host_next_room(sim->workers[1].host, NULL);
    room = room ? room : rt_host_next_room(sim->workers[2].host, NULL);
    require(room, "there is no room");
    return room;
}

bool is_done(player *who, rt_result sent)
{
    assert_int_equal(sent, RT_OK);
    uint32_t dones = who->dones;
    uint32_t answers = dones + who->refusals;
    for (int i = 0; i < 500 && who->dones + who->refusals == answers; i++)
        run_ms(10);
    assert_true(who->dones + who->refusals > answers);
    run_ms(100);
    return who->dones > dones;
}

rt_id spawn(player *owner, uint32_t type, const void *fields)
{
    return is_done(owner, rt_client_spawn(owner->client, type, fields, NULL)) ? owner->done_id : 0;
}

void *edit(const player *owner, uint32_t type, rt_id id)
{
    return rt_client_edit(owner->client, rt_client_get(owner->client, type, id));
}
