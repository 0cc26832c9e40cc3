#include "server/autoplay.h"

#include "base/random.h"
#include "client/core.h"
#include "room/room.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ITEMS = 16, READY_AGAIN_US = 1000000 };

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

    /* Of what `ready` declares, only Choose is sent at random, and only while it may be. */
    uint32_t managed = !schema->countdown_s                         ? 0
                       : ready_up(player, client) == RT_STAGE_LOBBY ? 2
                                                                    : 3;
    uint64_t next_us = RT_NEVER;
    for (uint32_t type = 0; type < schema->messages.count; type++) {
        const rt_message_type *message = &schema->messages.items[type];
        if (!message->from_client || type - rt_ready_type(schema) < managed)
            continue;
        if (player->message_due_us[type] <= now_us) {
            player->message_due_us[type] = now_us + message_period_us(message);
            rt_value_randomise(message->record, player->message, &player->random, MOST_ITEMS);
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
