#include "server/autoplay.h"

#include "base/random.h"
#include "client/core.h"
#include "room/room.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ITEMS = 16, READY_AGAIN_US = 1000000, SPAWN_AGAIN_US = 2000000, CHANGE_EVERY_S = 4 };

static uint64_t message_period_us(const rt_message_type *message)
{
    return (uint64_t)fmax(4e6, 2e6 / message->rate_per_s);
}

static void start(rt_autoplay *player, rt_client *client, uint64_t now_us)
{
    const rt_schema *schema = client->ours;
    player->input = rt_allocate(1, schema->input->size);
    player->message = rt_allocate(1, schema->largest_message_size);
    player->message_due_us = RT_NEW(uint64_t, schema->messages.count);
    rt_value_randomise(schema->input, player->input, &player->random, MOST_ITEMS);
    for (uint32_t type = 0; type < schema->messages.count; type++) {
        double period_us = (double)message_period_us(&schema->messages.items[type]);
        player->message_due_us[type] =
            now_us + (uint64_t)(rt_random_unit(&player->random) * period_us);
    }
    player->phase = schema->has_host ? rt_random_below(&player->random, UINT32_MAX) : 0;
    /* Real players' packets do not all arrive at the last moment. */
    client->clock.extra_lead_us = rt_random_unit(&player->random) * client->clock.period_us;
}

/* With `ready`: it is ready whenever it is in the lobby, and loads at once. Gives the stage. */
static rt_stage ready_up(rt_autoplay *player, rt_client *client)
{
    const rt_schema *schema = client->ours;
    const rt_lobby_entity *lobby = rt_client_next(client, rt_lobby_type(schema), NULL);
    const rt_member_entity *self = rt_client_owned(client, rt_lobby_type(schema) + 1);
    if (!lobby || !self)
        return RT_STAGE_LOBBY;
    bool in_lobby = lobby->stage == RT_STAGE_LOBBY;
    if (in_lobby ? self->ready : self->loaded) {
        player->readied_us = 0;
    } else if (!player->readied_us || client->now_us >= player->readied_us + READY_AGAIN_US) {
        player->readied_us = client->now_us;
        rt_client_send(client, rt_ready_type(schema) + !in_lobby,
                       in_lobby ? (const void *)&(bool){true} : &lobby->round, NULL);
    }
    return lobby->stage;
}

/* ---- What clients may own ---- */

/* Most of what its `speed` allows, or else across the range in four seconds. */
static double pace_per_s(const rt_owning *owning, const rt_leaf *leaf)
{
    for (uint32_t i = 0; i < owning->dimensions; i++)
        if (strcmp(owning->position[i]->path, leaf->path) == 0)
            return owning->speed / 2;
    return leaf->smooth ? (leaf->type->high - leaf->type->low) / 4 : 0;
}

static void write_owned(rt_autoplay *player, const rt_type *record, void *value, double seconds,
                        uint64_t now_us)
{
    for (const rt_leaf *leaf = record->leaves; leaf < record->leaves + record->leaf_count; leaf++) {
        if (!leaf->writable)
            continue;
        void *field = rt_at(value, leaf->offset);
        double pace = pace_per_s(record->owning, leaf);
        /* Each leaf keeps its heading for a second. */
        uint64_t heading = rt_mix(rt_mix(now_us / 1000000 + player->phase) + leaf->offset);
        if (pace > 0)
            rt_scalar_set_number(leaf->type, field,
                                 rt_scalar_number(leaf->type, field) +
                                     (2 * rt_random_unit(&heading) - 1) * pace * seconds);
        else if (rt_random_unit(&player->random) < seconds / CHANGE_EVERY_S)
            rt_value_randomise(leaf->type, field, &player->random, MOST_ITEMS);
    }
}

static void play_owned(rt_autoplay *player, rt_client *client, uint64_t now_us)
{
    const rt_schema *schema = client->ours;
    double seconds = fmin((double)(now_us - player->wrote_us) / 1e6, 0.1);
    bool may_spawn = now_us >= player->spawn_due_us;
    player->wrote_us = now_us;
    if (may_spawn)
        player->spawn_due_us = now_us + SPAWN_AGAIN_US;
    void *state = rt_client_edit(client, rt_client_state(client));
    if (state)
        write_owned(player, schema->state, state, seconds, now_us);
    for (uint32_t type = 0; type < schema->entities.count; type++) {
        const rt_entity_type *declared = &schema->entities.items[type];
        const rt_type *record = declared->record;
        if (!record->owning)
            continue;
        uint32_t count = 0;
        bool has_one = false;
        for (const void *seen = NULL; (seen = rt_client_next(client, type, seen)); count++) {
            void *own = rt_client_edit(client, seen);
            has_one |= own != NULL;
            if (own)
                write_owned(player, record, own, seconds, now_us);
        }
        if (has_one || !may_spawn || count >= declared->max ||
            (record->owning->by_host && rt_client_host(client) != client->seat))
            continue;
        void *fields = rt_allocate(1, record->size);
        rt_value_randomise(record, fields, &player->random, MOST_ITEMS);
        rt_client_spawn(client, type, fields, NULL);
        free(fields);
    }
}

uint64_t rt_autoplay_step(rt_autoplay *player, rt_client *client, uint64_t now_us)
{
    const rt_schema *schema = client->ours;
    if (client->status != RT_STATUS_PLAYING || (uint32_t)client->seat >= client->theirs->max_seats)
        return RT_NEVER;
    if (!player->input)
        start(player, client, now_us);
    if (player->tick != client->inputs.tick) {
        player->tick = client->inputs.tick;
        const rt_type *record = schema->input;
        for (const rt_leaf *leaf = record->leaves; leaf < record->leaves + record->leaf_count;
             leaf++)
            if (rt_random_below(&player->random, 10) == 0)
                rt_value_randomise(leaf->type, rt_at(player->input, leaf->offset), &player->random,
                                   MOST_ITEMS);
        rt_client_input(client, player->input);
    }

    if (schema->has_host)
        play_owned(player, client, now_us);

    /* Of what `ready` declares, only Choose is sent at random, and only while it may be. */
    uint32_t managed = !schema->countdown_s                         ? 0
                       : ready_up(player, client) == RT_STAGE_LOBBY ? 2
                                                                    : 3;
    uint64_t next_us = RT_NEVER;
    for (uint32_t type = 0; type < schema->messages.count; type++) {
        const rt_message_type *message = &schema->messages.items[type];
        if (!message->from_client || (player->unsent_types >> type % 64 & 1) ||
            type - rt_ready_type(schema) < managed ||
            (schema->has_ledger && type == schema->statement_type))
            continue;
        if (player->message_due_us[type] <= now_us) {
            player->message_due_us[type] = now_us + message_period_us(message);
            rt_value_randomise(message->record, player->message, &player->random, MOST_ITEMS);
            if (message->relay == RT_RELAY_SEAT)
                *(rt_seat *)rt_at(player->message, rt_find_field(message->record, "to")->offset) =
                    client->seat;
            if (message->relay != RT_RELAY_LOBBY || rt_client_host(client) == client->seat)
                rt_client_send(client, type, player->message, NULL);
        }
        next_us = RT_MIN(next_us, player->message_due_us[type]);
    }
    return next_us;
}

void rt_autoplay_free(rt_autoplay *player)
{
    free(player->input);
    free(player->message);
    free(player->message_due_us);
}
