#include "server/stats.h"

enum { TOO_LATE_US = 50000 }; /* on average */

const rt_bounds rt_tick_bounds_us = {100,  200,  300,  400,   500,   800,  1000,
                                     1500, 2000, 5000, 10000, 30000, 50000};
const rt_bounds rt_frame_bounds_bytes = {16,   32,   64,   128,   256,   512,   1024,
                                         2048, 4096, 8192, 16384, 65536, 262144};
const rt_bounds rt_round_trip_bounds_us = {1000,   5000,   10000,  20000,  30000,  50000,  75000,
                                           100000, 150000, 200000, 300000, 500000, 1000000};
const rt_bounds rt_loss_bounds_ppm = {0,     5000,   10000,  20000,  30000,  40000, 50000,
                                      75000, 100000, 150000, 200000, 300000, 500000};

void rt_observe_link(rt_host_stats *stats, const rt_link *link)
{
    /* Until the client's first reports, both figures are guesses. */
    if (link->latest_rtt_us == 0)
        return;
    rt_observe(&stats->round_trip_us, rt_round_trip_bounds_us, link->path.rtt_us);
    if (link->stream)
        rt_observe(&stats->loss_ppm, rt_loss_bounds_ppm, (uint64_t)(link->path.loss * 1e6F));
}

bool rt_is_falling_behind(rt_lag_watch *watch, const rt_host_stats *stats)
{
    rt_lag_watch before = *watch;
    *watch = (rt_lag_watch){stats->ticks, stats->lateness_us.sum, false};
    watch->was_late =
        watch->ticks > before.ticks &&
        (watch->lateness_us - before.lateness_us) / (watch->ticks - before.ticks) > TOO_LATE_US;
    return watch->was_late && before.was_late;
}
