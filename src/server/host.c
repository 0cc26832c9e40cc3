/* A host's life and its games. */
#include "server/hosting.h"

#include "base/text.h"
#include "server/library.h"

#include <sodium.h>
#include <stdlib.h>
#include <strings.h>

const uint32_t rt_lateness_bounds_us[RT_LATENESS_BUCKETS - 1] = {
    100, 200, 300, 400, 500, 800, 1000, 1500, 2000, 5000, 10000, 30000, 50000};

rt_host *rt_host_create(const rt_host_desc *desc)
{
    rt_host *host = RT_NEW(rt_host, 1);
    host->desc = *desc;
    host->stats = desc->stats;
    if (desc->budget_bytes_per_s == 0)
        host->desc.budget_bytes_per_s = RT_DEFAULT_BUDGET_BYTES_PER_S;
    return host;
}

void rt_host_shut_down(rt_host *host, uint64_t now_us)
{
    host->now_us = now_us;
    host->shutting_down = true;
    for (rt_indexed *room = rt_index_next(&host->directory.rooms, NULL), *next; room; room = next) {
        next = rt_index_next(&host->directory.rooms, room);
        rt_hosted_room_close((rt_hosted_room *)room, RT_REASON_SHUTDOWN);
    }
    for (uint32_t i = 0; i < host->peers.count; i++)
        rt_peer_dismiss(host->peers.items[i], RT_REASON_SHUTDOWN, "");
}

void rt_host_destroy(rt_host *host)
{
    rt_host_shut_down(host, host->now_us);
    while (host->peers.count > 0)
        rt_peer_free(host->peers.items[host->peers.count - 1]);
    for (uint32_t i = 0; i < host->games.count; i++) {
        rt_hosted_game *game = host->games.items[i];
        rt_encoder_free(&game->encoder);
        rt_rules_destroy(game->rules);
        free(game->options);
        free(game->input);
        free(game);
    }
    free((void *)host->games.items);
    free((void *)host->peers.items);
    free((void *)host->directory.rooms.buckets);
    free((void *)host->udp_peers.buckets);
    rt_forget_hellos(host, RT_NEVER);
    free((void *)host->used_hellos.buckets);
    free((void *)host->room_alarms.items);
    free((void *)host->peer_alarms.items);
    free(host->body.data);
    free(host->packet.data);
    sodium_memzero(&host->desc, sizeof host->desc);
    free(host);
}

rt_hosted_game *rt_host_find_game(const rt_host *host, const char *name, size_t size)
{
    for (uint32_t i = 0; i < host->games.count; i++) {
        const char *known = rt_host_game_name(host, i);
        if (strlen(known) == size && strncasecmp(known, name, size) == 0)
            return host->games.items[i];
    }
    return NULL;
}

const char *rt_host_game_name(const rt_host *host, uint32_t game)
{
    return host->games.items[game]->rules->schema->game;
}

rt_result rt_host_add_game(rt_host *host, const rt_game *game, rt_error *error)
{
    if (host->games.count == RT_MAX_GAMES)
        return rt_fail(error, RT_ERROR_FULL, "a server runs at most %d games", RT_MAX_GAMES);
    rt_rules *rules = rt_rules_create(game, error);
    if (!rules)
        return RT_ERROR_INVALID;
    const rt_schema *schema = rules->schema;
    if (rt_host_find_game(host, schema->game, strlen(schema->game))) {
        rt_fail(error, RT_ERROR_INVALID, "two games are called %s", schema->game);
        rt_rules_destroy(rules);
        return RT_ERROR_INVALID;
    }
    rt_hosted_game *hosted = RT_NEW(rt_hosted_game, 1);
    *hosted = (rt_hosted_game){.rules = rules, .number = (uint16_t)host->games.count};
    hosted->options = rt_duplicate(schema->options->initial, schema->options->size);
    hosted->input = rt_allocate(1, schema->input->size);
    hosted->most_post_bytes = RT_POST_PART_BYTES;
    for (uint32_t type = 0; type < schema->messages.count; type++)
        if (schema->messages.items[type].from_client)
            hosted->most_post_bytes =
                RT_MAX(hosted->most_post_bytes,
                       (uint32_t)(schema->messages.items[type].record->max_bits / 8 + 8));
    rt_encoder_init(&hosted->encoder, rules);
    RT_APPEND(host->games) = hosted;
    return RT_OK;
}

rt_result rt_host_set_option(rt_host *host, const char *setting, rt_error *error)
{
    size_t size = strcspn(setting, ".=");
    if (setting[size] != '.')
        return rt_fail(error, RT_ERROR_INVALID, "write GAME.OPTION=VALUE, not \"%s\"", setting);
    rt_hosted_game *game = rt_host_find_game(host, setting, size);
    if (!game)
        return rt_fail(error, RT_ERROR_INVALID, "\"%s\" names no game that is being run", setting);
    return rt_record_assign(game->rules->schema->options, game->options, setting + size + 1, true,
                            error);
}

rt_result rt_load_games(rt_host *host, const rt_server_desc *desc, rt_error *error)
{
    for (const rt_served_game *served = desc->games; served < desc->games + desc->game_count;
         served++) {
        const rt_game *game =
            served->game ? served->game : rt_library_open_file(served->library, error);
        if (!game || rt_host_add_game(host, game, error) != RT_OK)
            return RT_ERROR_INVALID;
    }
    for (uint32_t i = 0; i < desc->setting_count; i++)
        if (rt_host_set_option(host, desc->settings[i], error) != RT_OK)
            return RT_ERROR_INVALID;
    return RT_OK;
}

bool rt_host_run(rt_host *host, uint64_t now_us)
{
    host->now_us = now_us;
    rt_alarm *alarm = rt_heap_pop(&host->room_alarms, now_us);
    if (alarm) {
        rt_hosted_room_serve(RT_CONTAINER(alarm, rt_hosted_room, alarm));
        return true;
    }
    alarm = rt_heap_pop(&host->peer_alarms, now_us);
    if (alarm)
        rt_peer_serve(RT_CONTAINER(alarm, rt_peer, alarm));
    return alarm != NULL;
}

uint64_t rt_host_deadline(const rt_host *host)
{
    return RT_MIN(rt_heap_next_due(&host->room_alarms), rt_heap_next_due(&host->peer_alarms));
}

rt_room *rt_host_room(const rt_host *host, uint64_t id)
{
    const rt_hosted_room *hosted = (const rt_hosted_room *)rt_directory_find(&host->directory, id);
    return hosted ? hosted->room : NULL;
}

rt_room *rt_host_next_room(const rt_host *host, const rt_room *after)
{
    const rt_indexed *next =
        rt_index_next(&host->directory.rooms, after ? after->hooks.context : NULL);
    return next ? ((const rt_hosted_room *)next)->room : NULL;
}
