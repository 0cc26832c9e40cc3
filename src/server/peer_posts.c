/* A client's messages on their way to the room, and their rates. */
#include "server/hosting.h"

#include "base/text.h"
#include "room/deed.h"

#include <math.h>

enum {
    LEAST_DEEDS_PER_S = 200,
    REFUSALS_PER_S = 100,
    REFUSAL_BURST = 1000,
    BACKLOG_WITHIN_US = 3000000,
    JITTER_US = 500000,
};

/* `spent_us` is the time up to which the seat has used its allowance. It may save up `burst`, or
 * all that came due since `saving_since_us`, and a message may be a little early. */
static bool spend(uint64_t *spent_us, double rate_per_s, double burst, uint64_t saving_since_us,
                  uint64_t now_us)
{
    /* Shifted, so that an allowance can have been saved from before the clock began. */
    const uint64_t origin = (uint64_t)1 << 48;
    uint64_t cost_us = (uint64_t)(1e6 / rate_per_s);
    uint64_t earliest = origin + saving_since_us - (uint64_t)(burst * (double)cost_us);
    uint64_t spent = RT_MAX(*spent_us, earliest) + cost_us;
    if (spent > origin + now_us + RT_MIN(cost_us / 2, JITTER_US))
        return false;
    *spent_us = spent;
    return true;
}

void rt_peer_note_delay(rt_peer *peer, uint64_t since_us)
{
    rt_hosted_seat *seat = &peer->room->seats[peer->seat];
    if (!seat->delay_end_us || since_us > seat->delay_end_us + BACKLOG_WITHIN_US)
        seat->delay_start_us = since_us;
    seat->delay_end_us = peer->host->now_us;
}

/* No client keeps trying for longer than `most_us`, so one that feigns delay can save no more. */
static uint64_t saving_since(const rt_peer *peer)
{
    const rt_hosted_seat *seat = &peer->room->seats[peer->seat];
    uint64_t now_us = peer->host->now_us;
    if (!seat->delay_end_us || now_us >= seat->delay_end_us + BACKLOG_WITHIN_US)
        return now_us;
    uint64_t most_us = (uint64_t)peer->room->room->hold_ms * 1000 + 2 * RT_SILENCE_US;
    return now_us - RT_MIN(now_us - seat->delay_start_us, most_us);
}

/* Enough to write all that can be owned in every tick, and to replace it every second. */
static double deeds_per_s(const rt_schema *schema)
{
    double rounds = schema->tick_hz ? schema->tick_hz : RT_TICKLESS_WRITES_PER_S;
    double batches = fmin(1, (double)schema->most_deed_bytes / RT_DEED_BATCH_BYTES - 1);
    return LEAST_DEEDS_PER_S + 2.0 * schema->owned_slots +
           rounds * (1 + batches * (schema->owned_slots + 1));
}

static void hand_to_room(rt_peer *peer, rt_bytes post, bool reliable)
{
    rt_hosted_room *hosted = peer->room;
    const rt_schema *schema = hosted->room->schema;
    uint64_t now_us = peer->host->now_us;
    rt_hosted_seat *seat = &hosted->seats[peer->seat];
    if (!seat->spent_us)
        seat->spent_us = RT_NEW(uint64_t, schema->messages.count + 2);

    rt_reader in = rt_reader_of(post);
    uint32_t tag = rt_read_bounded(&in, 2 * schema->messages.count);
    const rt_message_type *declared = tag % 2 ? &schema->messages.items[tag / 2] : NULL;
    rt_event event = {RT_EVENT_MESSAGE, peer->seat, reliable, post};
    rt_error why;
    if (declared && !spend(&seat->spent_us[tag / 2], declared->rate_per_s,
                           ceil(declared->rate_per_s), saving_since(peer), now_us)) {
        rt_fail(&why, RT_ERROR_FULL, "%s may be sent %g times a second", declared->record->name,
                declared->rate_per_s);
        event = (rt_event){RT_EVENT_REFUSED, peer->seat, 2 * RT_REASON_TOO_FREQUENT + reliable,
                           rt_bytes_of_text(why.text)};
    }
    bool is_excess = rt_is_deed(schema, post) &&
                     !spend(&seat->spent_us[schema->messages.count + 1], deeds_per_s(schema),
                            deeds_per_s(schema), saving_since(peer), now_us);
    static const uint8_t excess[] = {RT_DEED_TAG, RT_DEED_EXCESS};
    if (is_excess)
        event.bytes = RT_BYTES_OF(excess);
    if (rt_hosted_room_apply(hosted, event) && event.kind == RT_EVENT_MESSAGE && !is_excess)
        return;
    peer->host->stats->refused_messages++;
    if (peer->room && !spend(&seat->spent_us[schema->messages.count], REFUSALS_PER_S, REFUSAL_BURST,
                             now_us, now_us))
        rt_peer_expel(peer, RT_REASON_TOO_FREQUENT,
                      "too many of the client's messages were refused");
}

bool rt_peer_take_post(rt_peer *peer, const rt_unit *unit)
{
    if (unit->kind == RT_UNIT_LOOSE_POST) {
        hand_to_room(peer, unit->body, false);
        return true;
    }
    rt_bytes post;
    uint32_t most_bytes =
        RT_MAX(peer->room->game->most_post_bytes, peer->room->room->schema->most_deed_bytes);
    rt_mail_outcome outcome = rt_mail_take(&peer->inbox, unit, most_bytes, &post);
    if (outcome == RT_MAIL_WHOLE) {
        hand_to_room(peer, post, true);
        rt_mail_release(&peer->inbox);
    }
    return outcome != RT_MAIL_MALFORMED;
}
