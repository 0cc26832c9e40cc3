/* How much state one client is sent: its budget, and skipping frames that it could not take.
 *
 * The client's receipts tell how long frames take and how fast they arrive. When even the quickest
 * of an interval takes longer than it used to, the budget is cut to below what arrives. If a queue
 * was the cause it now drains; if the delay stays, the route is longer, and the budget returns. */
#include "server/hosting.h"

#include "client/input_unit.h"
#include "server/survey.h"

enum {
    LEAST_BUDGET_BYTES_PER_S = 2048,
    INTERVAL_US = 500000,
    INTERVAL_TICKS = 4,     /* if that is longer */
    QUEUEING_US = 80000,    /* on top of the least delay and a tick, this means a queue */
    CAREFUL_INTERVALS = 10, /* of slow growth after a cut */
    /* What may be on its way beyond the least delay, so that a queue is short until the cut. */
    MAX_QUEUE_US = 500000,
    MAX_QUEUE_BYTES = 8192,
    TRICKLE_US = 250000, /* between frames, while the queue is twice as long as that */
};

bool rt_peer_has_backlog(const rt_peer *peer)
{
    return peer->blocked ||
           rt_link_unsent_bytes(&peer->link) > peer->link.put_bytes - peer->frame_end;
}

static uint32_t period_us(const rt_peer *peer)
{
    return 1000000 / peer->room->room->schema->tick_hz;
}

void rt_peer_take_receipt(rt_peer *peer, uint32_t age_ticks, uint32_t frame_bytes)
{
    rt_budget *budget = &peer->budget;
    uint32_t arrived = frame_bytes - budget->arrived_bytes;
    if (arrived == 0 || arrived > budget->sent_bytes - budget->arrived_bytes)
        return;
    budget->arrived_bytes = frame_bytes;
    uint32_t delay_us = (uint32_t)RT_MIN((age_ticks + 1ULL) * period_us(peer), INT32_MAX);
    if (!budget->delay_us || delay_us < budget->delay_us)
        budget->delay_us = delay_us;
    if (!budget->least_delay_us || delay_us < budget->least_delay_us)
        budget->least_delay_us = delay_us;
    budget->seen_us = peer->host->now_us - RT_MIN(delay_us, peer->host->now_us);
}

static uint32_t within_limits(const rt_peer *peer, uint64_t bytes_per_s)
{
    bytes_per_s = RT_MAX(bytes_per_s, LEAST_BUDGET_BYTES_PER_S);
    return (uint32_t)RT_MIN(bytes_per_s, peer->host->desc.budget_bytes_per_s);
}

static void cut(rt_peer *peer)
{
    rt_budget *budget = &peer->budget;
    uint32_t carried = budget->least_delay_us ? budget->arriving_bytes_per_s : UINT32_MAX;
    if (!budget->draining)
        budget->uncut_bytes_per_s = budget->bytes_per_s;
    budget->bytes_per_s = within_limits(peer, RT_MIN(budget->bytes_per_s, carried) / 10 * 7ULL);
    budget->cut_us = peer->host->now_us;
    budget->calm_intervals = budget->backlogs = 0;
}

/* The last cut went by a rate from before the link narrowed, or the queue is growing again. */
static bool was_cut_too_little(const rt_budget *budget, uint32_t delay_us, uint32_t tolerance_us)
{
    return budget->bytes_per_s / 2 >
               RT_MAX(budget->arriving_bytes_per_s, LEAST_BUDGET_BYTES_PER_S) ||
           (budget->drained_to_us && delay_us >= budget->drained_to_us &&
            (delay_us > budget->drained_to_us + tolerance_us || budget->backlogs > 1));
}

static void judge_interval(rt_peer *peer)
{
    rt_budget *budget = &peer->budget;
    uint32_t tolerance_us = QUEUEING_US + period_us(peer);
    uint32_t delay_us = budget->delay_us;
    if (delay_us <= budget->least_delay_us + tolerance_us) {
        budget->draining = budget->draining && delay_us == 0;
        /* One backlog may only be the transport's window growing. */
        if (budget->backlogs > 1) {
            cut(peer);
        } else if (!budget->draining && delay_us <= budget->least_delay_us + tolerance_us / 2) {
            uint64_t percent = budget->calm_intervals++ < CAREFUL_INTERVALS ? 105 : 130;
            budget->bytes_per_s = within_limits(peer, budget->bytes_per_s * percent / 100);
        }
    } else if (!budget->draining) {
        cut(peer);
        budget->draining = true;
        budget->drained_to_us = 0;
    } else if (budget->seen_us < budget->cut_us) {
        return; /* what arrives is still from before the cut */
    } else if (was_cut_too_little(budget, delay_us, tolerance_us)) {
        cut(peer);
        budget->drained_to_us = 0;
    } else if (!budget->drained_to_us || delay_us < budget->drained_to_us) {
        budget->drained_to_us = delay_us;
        budget->flat_intervals = 0;
    } else if (++budget->flat_intervals == 2) {
        budget->least_delay_us = budget->drained_to_us;
        budget->bytes_per_s = budget->uncut_bytes_per_s;
        budget->draining = false;
    }
}

static void adjust_budget(rt_peer *peer, bool backlog)
{
    rt_budget *budget = &peer->budget;
    uint64_t elapsed_us = peer->host->now_us - budget->judged_us;
    budget->had_backlog |= backlog && !peer->sending_first_frame;
    if (elapsed_us < RT_MAX(INTERVAL_US, INTERVAL_TICKS * period_us(peer)))
        return;
    uint64_t arriving = (budget->arrived_bytes - budget->judged_bytes) * 1000000ULL / elapsed_us;
    uint64_t before = budget->arriving_bytes_per_s;
    budget->arriving_bytes_per_s =
        (uint32_t)RT_MIN(arriving > before ? arriving : (arriving + before) / 2, INT32_MAX);
    budget->backlogs = budget->had_backlog ? budget->backlogs + 1 : 0;
    judge_interval(peer);
    peer->link.path.is_narrow = budget->bytes_per_s < peer->host->desc.budget_bytes_per_s;
    budget->judged_us = peer->host->now_us;
    budget->judged_bytes = budget->arrived_bytes;
    budget->delay_us = 0;
    budget->had_backlog = false;
}

/* 0 to send no frame. A trickle goes on, so that a lost receipt is followed by another. */
static uint32_t frame_budget_bytes(const rt_peer *peer, uint32_t tick_hz)
{
    const rt_budget *budget = &peer->budget;
    uint32_t unreceipted = budget->least_delay_us ? budget->sent_bytes - budget->arrived_bytes : 0;
    uint64_t most = MAX_QUEUE_BYTES + budget->arriving_bytes_per_s *
                                          ((uint64_t)budget->least_delay_us + MAX_QUEUE_US) /
                                          1000000;
    if (unreceipted > 2 * most && peer->viewer.started)
        return peer->host->now_us >= budget->sent_us + TRICKLE_US ? RT_RECEIPT_EVERY_BYTES : 0;
    uint32_t bytes_per_s = unreceipted > most ? within_limits(peer, 0) : budget->bytes_per_s;
    return RT_MAX(bytes_per_s / RT_MAX(tick_hz, 1), 1);
}

static void put_unreliable_posts(rt_peer *peer, bool wanted)
{
    rt_queue *posts = &rt_peer_seat(peer)->unreliable;
    for (size_t at = 0; wanted && at < rt_queue_size(posts);)
        rt_link_put_loose(&peer->link, RT_UNIT_LOOSE_POST, rt_queue_blob(posts, &at));
    rt_queue_clear(posts);
}

void rt_peer_put_frame(rt_peer *peer)
{
    rt_host *host = peer->host;
    rt_snapshot *snapshot = &peer->room->snapshot;
    uint32_t tick_hz = snapshot->room->schema->tick_hz;
    bool backlog = rt_peer_has_backlog(peer);
    if (tick_hz)
        adjust_budget(peer, backlog);
    peer->owes_frame = backlog && tick_hz == 0;
    uint32_t budget_bytes = frame_budget_bytes(peer, tick_hz);
    if (backlog || budget_bytes == 0) {
        rt_frame_skip(snapshot, &peer->viewer);
        put_unreliable_posts(peer, false);
        host->stats->skipped_frames++;
        return;
    }

    peer->sending_first_frame = !peer->viewer.started;
    host->body.bits = 0;
    if (rt_frame_write(&host->body, snapshot, &peer->viewer, peer->seat, budget_bytes)) {
        rt_bytes frame = rt_written(&host->body);
        rt_link_put(&peer->link, RT_UNIT_FRAME, frame);
        peer->frame_end = peer->link.put_bytes;
        host->stats->frames++;
        rt_observe(&host->stats->frame_bytes, rt_frame_bounds_bytes, frame.size);
        rt_count_usage(peer, RT_USAGE_FRAMES, frame.size);
        peer->budget.sent_us = host->now_us;
        peer->budget.sent_bytes += (uint32_t)frame.size;
    }
    const rt_outbox *outbox = &rt_peer_seat(peer)->outbox;
    if (rt_is_metered(peer))
        rt_count_posts(peer);
    peer->released_post = outbox->confirmed + outbox->count;
    put_unreliable_posts(peer, true);
    rt_peer_put_correction(peer);
}
