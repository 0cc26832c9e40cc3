/* Keeps a burst of new rooms from all getting in before their load shows.
 *
 * A room is on probation until its worker's ticks have been timed for a whole stretch, and counts
 * meanwhile as its game's last new rooms turned out. Such a guess only ever makes a JOIN wait:
 * refusing is left to what is measured. */
#include "lobby/question.h"

/* Of a game that has not been timed yet, so many fill a worker. */
enum { UNKNOWN_ROOMS = 8 };

static uint64_t guess_us(const rt_lobby *lobby, const rt_edition *edition)
{
    uint64_t known_us = lobby->games.items[edition->game].room_us;
    return known_us ? known_us : lobby->desc.most_busy_us / UNKNOWN_ROOMS + 1;
}

static bool is_watched(const rt_lobby *lobby, const rt_edition *edition, uint32_t route)
{
    return lobby->desc.most_busy_us && edition->schema->tick_hz && route < RT_ROUTES;
}

void rt_put_on_probation(rt_lobby *lobby, const rt_edition *edition, uint32_t route)
{
    if (!is_watched(lobby, edition, route))
        return;
    rt_lobby_worker *worker = &lobby->workers[route];
    rt_intake *intake = &worker->newest;
    intake->before_us = worker->ticking_us;
    intake->rooms++;
    intake->guess_us += guess_us(lobby, edition);
    intake->games |= 1ULL << edition->game;
}

bool rt_must_wait_for_room(const rt_lobby *lobby, const rt_edition *edition, uint32_t route)
{
    if (!is_watched(lobby, edition, route))
        return false;
    const rt_lobby_worker *worker = &lobby->workers[route];
    return worker->rooms > 0 &&
           worker->ticking_us + worker->newest.guess_us + worker->timed.guess_us >
               lobby->desc.most_busy_us;
}

bool rt_lobby_wants_timing(const rt_lobby *lobby)
{
    bool wants = rt_queue_size(&lobby->awaiting_rooms) > 0;
    for (uint32_t route = 1; !wants && route <= lobby->worker_count; route++)
        wants = lobby->workers[route].newest.rooms || lobby->workers[route].timed.rooms;
    return wants;
}

static void end_stretch(rt_lobby *lobby, rt_lobby_worker *worker, uint64_t ticking_us)
{
    const rt_intake *timed = &worker->timed;
    if (timed->rooms) {
        /* The newest have ticked for half the stretch, on average. */
        uint64_t added_us = (ticking_us - RT_MIN(timed->before_us, ticking_us)) /
                            (timed->rooms + worker->newest.rooms / 2);
        uint64_t mean_us = ticking_us / RT_MAX(worker->rooms, timed->rooms);
        for (uint32_t game = 0; game < lobby->games.count; game++)
            if (timed->games >> game & 1)
                lobby->games.items[game].room_us = RT_MAX(added_us, mean_us) + 1;
    }
    worker->ticking_us = ticking_us;
    worker->timed = worker->newest;
    worker->newest = (rt_intake){0};
}

void rt_lobby_note_ticking(rt_lobby *lobby, uint64_t now_us, const uint32_t ticking_us[RT_ROUTES])
{
    lobby->now_us = now_us;
    for (uint32_t route = 1; route <= lobby->worker_count; route++)
        end_stretch(lobby, &lobby->workers[route], ticking_us[route]);
    rt_answer_parked(lobby, &lobby->awaiting_rooms);
}
