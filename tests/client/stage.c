#include "client/stage.h"

#include <stdio.h>

stage_state stage;

static int close_stage(__attribute__((unused)) void **state)
{
    if (stage.sim)
        rt_sim_destroy(stage.sim);
    free(stage.news.items);
    stage = (stage_state){.transport = stage.transport};
    return 0;
}

rt_game stage_edit(const rt_game *game, char schema[SCHEMA_BYTES], const char *from, const char *to)
{
    const char *found = strstr(game->schema, from);
    require(found, "the schema lacks \"%s\"", from);
    snprintf(schema, SCHEMA_BYTES, "%.*s%s%s", (int)(found - game->schema), game->schema, to,
             found + strlen(from));
    return (rt_game){game->abi, schema, game->rules};
}

void stage_open_with_workers(const rt_game *game, uint64_t seed, uint32_t workers)
{
    close_stage(NULL);
    stage.sim = rt_sim_create(&(rt_sim_desc){.seed = seed, .workers = workers});
    stage.random = seed;
    stage.game = *game;
    rt_error error;
    require(rt_sim_add_game(stage.sim, &stage.game, &error) == RT_OK, "%s", error.text);
}

void stage_open(const rt_game *game, uint64_t seed, const char *from, const char *to)
{
    static char schema[SCHEMA_BYTES];
    rt_game edited = from ? stage_edit(game, schema, from, to) : *game;
    stage_open_with_workers(&edited, seed, 1);
}

static void note(rt_client *client, news_kind kind, uint32_t type, const void *entity,
                 uint64_t fields)
{
    RT_APPEND(stage.news) =
        (news){client, kind, type, entity ? ((const rt_entity *)entity)->id : 0, fields};
}

static void on_spawn(rt_client *client, uint32_t type, const void *entity)
{
    assert_ptr_equal(rt_client_get(client, type, ((const rt_entity *)entity)->id), entity);
    note(client, NEWS_SPAWN, type, entity, 0);
}

static void on_despawn(rt_client *client, uint32_t type, const void *entity)
{
    note(client, NEWS_DESPAWN, type, entity, 0);
}

static void on_confirm(rt_client *client, uint32_t type, const void *entity, rt_id launched_as)
{
    note(client, NEWS_CONFIRM, type, entity, launched_as);
}

static void on_change(rt_client *client, uint32_t type, const void *entity, uint64_t fields)
{
    note(client, NEWS_CHANGE, type, entity, fields);
}

static void on_state(rt_client *client, const void *state, uint64_t fields)
{
    assert_ptr_equal(rt_client_state(client), state);
    note(client, NEWS_STATE, 0, NULL, fields);
}

rt_sim_client *stage_connect(rt_client_desc desc)
{
    desc.transport = stage.transport;
    desc.on.spawn = on_spawn;
    desc.on.despawn = on_despawn;
    desc.on.confirm = on_confirm;
    desc.on.change = on_change;
    desc.on.state = on_state;
    rt_error error;
    rt_sim_client *player = rt_sim_connect(stage.sim, &desc, &error);
    require(player, "%s", error.text);
    player->poll_us = FRAME_US;
    return player;
}

void stage_await_play(const rt_sim_client *player)
{
    for (int i = 0; i < 20 * FRAMES_PER_S && rt_client_status(player->client) != RT_STATUS_PLAYING;
         i++)
        stage_frames(1);
    assert_int_equal(rt_client_status(player->client), RT_STATUS_PLAYING);
}

rt_sim_client *stage_join(rt_conditions conditions)
{
    rt_sim_client *player =
        stage_connect((rt_client_desc){.rules = &stage.game, .conditions = conditions});
    stage_await_play(player);
    return player;
}

void stage_frames(uint32_t count)
{
    rt_sim_run(stage.sim, (uint64_t)count * FRAME_US);
}

void stage_stall_server(uint32_t frames)
{
    for (; frames > 0; frames--) {
        stage.sim->now_us += FRAME_US;
        for (uint32_t i = 0; i < stage.sim->clients.count; i++)
            rt_client_update(stage.sim->clients.items[i]->client, stage.sim->now_us);
    }
}

void stage_tick(rt_room *room)
{
    if (stage.next_tick)
        stage.next_tick(room);
    stage.next_tick = NULL;
    if (stage.each_tick)
        stage.each_tick(room);
}

rt_room *stage_room(void)
{
    rt_room *room = NULL;
    for (uint32_t route = 1; !room && route <= stage.sim->desc.workers; route++)
        room = rt_host_next_room(stage.sim->workers[route].host, NULL);
    require(room, "there is no room");
    return room;
}

rt_peer *stage_peer(const rt_sim_client *player)
{
    const rt_hosted_room *hosted = stage_room()->hooks.context;
    rt_peer *peer = hosted->seats[rt_client_seat(player->client)].peer;
    require(peer, "the seat has no connection");
    return peer;
}

static bool matches(const news *item, const rt_sim_client *player, news_kind kind, uint32_t type)
{
    return item->client == player->client && item->kind == kind && item->type == type;
}

uint32_t stage_count(const rt_sim_client *player, news_kind kind, uint32_t type)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < stage.news.count; i++)
        count += matches(&stage.news.items[i], player, kind, type);
    return count;
}

news stage_only(const rt_sim_client *player, news_kind kind, uint32_t type)
{
    uint32_t count = stage_count(player, kind, type);
    require(count == 1, "%u callbacks of kind %d for type %u", count, kind, type);
    const news *item = stage.news.items;
    while (!matches(item, player, kind, type))
        item++;
    return *item;
}

int stage_run(const struct CMUnitTest *tests, size_t count)
{
    stage.transport = RT_TRANSPORT_UDP;
    int failed = _cmocka_run_group_tests("udp", tests, count, NULL, close_stage);
    stage.transport = RT_TRANSPORT_WEBSOCKET;
    return failed + _cmocka_run_group_tests("websocket", tests, count, NULL, close_stage);
}
