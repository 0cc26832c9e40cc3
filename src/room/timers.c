/* Timers. Of two that are due together, the one that was started first runs first. */
#include "room/parts.h"

#include <stdlib.h>

/* What came due longer ago than this, during a stall, runs once and not for each missed period. */
enum { MOST_CATCH_UP_MS = 1000 };

/* Moves the stopped timers behind the running ones, where they are used again. */
static void gather_spares(rt_timers *timers)
{
    rt_timer_state **all = timers->started.items;
    uint32_t running = 0;
    for (uint32_t i = 0; i < timers->started_count; i++)
        if (all[i]->alarm.place) {
            rt_timer_state *timer = all[i];
            all[i] = all[running];
            all[running++] = timer;
        }
    timers->started_count = running;
}

void rt_timer_start(rt_timers *timers, rt_timer_state timer)
{
    if (timers->started_count > 2 * timers->heap.count)
        gather_spares(timers);
    if (timers->started_count == timers->started.count)
        RT_APPEND(timers->started) = RT_NEW(rt_timer_state, 1);
    rt_timer_state *kept = timers->started.items[timers->started_count++];
    *kept = timer;
    kept->alarm.place = 0;
    rt_heap_set(&timers->heap, &kept->alarm, timer.alarm.due);
}

static rt_timer start(rt_room *room, uint32_t delay_ms, bool repeats, int32_t tag, uint32_t subject)
{
    rt_timers *timers = &room->timers;
    if (timers->heap.count == RT_MAX_TIMERS)
        return 0;
    delay_ms = RT_MAX(delay_ms, 1);
    timers->last_id = timers->last_id % UINT32_MAX + 1;
    rt_alarm alarm = {.due = room->time_ms + delay_ms, .order = timers->last_id};
    rt_timer_start(timers, (rt_timer_state){alarm, repeats ? delay_ms : 0, subject, tag,
                                            room->rules->watch->timer});
    return timers->last_id;
}

rt_timer rt_after(rt_room *room, uint32_t delay_ms, int32_t tag, uint32_t subject)
{
    return start(room, delay_ms, false, tag, subject);
}

rt_timer rt_every(rt_room *room, uint32_t period_ms, int32_t tag, uint32_t subject)
{
    return start(room, period_ms, true, tag, subject);
}

/* NULL if it is not running. */
static rt_timer_state *find(const rt_timers *timers, rt_timer timer)
{
    /* By age, which stays in order when the ids wrap. */
    uint32_t age = timers->last_id - timer;
    uint32_t low = 0;
    for (uint32_t high = timers->started_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (timers->last_id - timers->started.items[middle]->alarm.order > age)
            low = middle + 1;
        else
            high = middle;
    }
    rt_timer_state *found = low < timers->started_count ? timers->started.items[low] : NULL;
    return found && found->alarm.order == timer && found->alarm.place ? found : NULL;
}

void rt_cancel(rt_room *room, rt_timer timer)
{
    rt_timer_state *found = find(&room->timers, timer);
    if (found)
        rt_heap_set(&room->timers.heap, &found->alarm, RT_NEVER);
}

void rt_skip_timer(rt_room *room, rt_timer timer)
{
    rt_timer_state *found = find(&room->timers, timer);
    if (found)
        rt_heap_set(&room->timers.heap, &found->alarm,
                    found->period_ms ? found->alarm.due + found->period_ms : RT_NEVER);
}

void rt_run_timers(rt_room *room, uint64_t until_ms)
{
    uint64_t earliest_ms = until_ms - RT_MIN(until_ms, MOST_CATCH_UP_MS);
    rt_timer newest = room->timers.last_id;
    rt_alarm *alarm;
    while (!room->close_detail && (alarm = rt_heap_pop(&room->timers.heap, until_ms))) {
        const rt_timer_state *timer = RT_CONTAINER(alarm, rt_timer_state, alarm);
        uint64_t due_ms = RT_MAX(alarm->due, earliest_ms);
        room->time_ms = RT_MAX(room->time_ms, due_ms);
        if (timer->period_ms)
            rt_heap_set(&room->timers.heap, alarm, due_ms + timer->period_ms);
        /* A tombstone could not name a timer that this event started, so its starter answers. */
        bool is_new = room->timers.last_id - alarm->order < room->timers.last_id - newest;
        room->rules->watch->timer = is_new ? timer->cause : alarm->order;
        RT_CALL(room, timer, room, timer->tag, timer->subject);
        room->rules->watch->timer = 0;
    }
    room->time_ms = until_ms;
}

const rt_timer_state *rt_next_timer(const rt_timers *timers, uint32_t *at)
{
    while (!timers->started.items[*at]->alarm.place)
        ++*at;
    return timers->started.items[(*at)++];
}

void rt_timers_free(rt_timers *timers)
{
    for (uint32_t i = 0; i < timers->started.count; i++)
        free(timers->started.items[i]);
    free((void *)timers->started.items);
    free((void *)timers->heap.items);
}
