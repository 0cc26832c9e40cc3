/* What a host counts, for /metrics and the dashboard. */
#ifndef RT_SERVER_STATS_H
#define RT_SERVER_STATS_H

#include "link/link.h"

enum { RT_BUCKETS = 14 };

/* A bucket counts what is above the bound before it, up to its own. The last has no bound. */
typedef struct rt_histogram {
    uint64_t buckets[RT_BUCKETS], sum;
} rt_histogram;

typedef uint32_t rt_bounds[RT_BUCKETS - 1];
extern const rt_bounds rt_tick_bounds_us, rt_frame_bounds_bytes, rt_round_trip_bounds_us,
    rt_loss_bounds_ppm;

/* Nothing but uint64_t, so that several can be added up. metrics.c says what each counts. */
typedef struct rt_host_stats {
    uint64_t connections, rooms;
    uint64_t ticks, skipped_ticks, frames, skipped_frames;
    uint64_t sent_bytes, received_bytes;
    uint64_t dropped_packets;
    uint64_t refused_messages, resyncs, resumes, redirects;
    uint64_t foreign_writes, stale_writes, invalid_writes, vetoed_writes, host_changes;
    uint64_t webrtc_connections, webrtc_fallbacks;
    uint64_t unrepeatable_rooms;
    rt_histogram tick_us, lateness_us; /* both by rt_tick_bounds_us */
    rt_histogram frame_bytes, round_trip_us, loss_ppm;
} rt_host_stats;

static inline void rt_observe(rt_histogram *histogram, const rt_bounds bounds, uint64_t value)
{
    uint32_t bucket = 0;
    while (bucket < RT_BUCKETS - 1 && value > bounds[bucket])
        bucket++;
    histogram->buckets[bucket]++;
    histogram->sum += value;
}

/* Its round trip, once that is measured, and over datagrams its loss. For once a second. */
void rt_observe_link(rt_host_stats *stats, const rt_link *link);

/* Zero is a new one. */
typedef struct rt_lag_watch {
    uint64_t ticks, lateness_us;
    bool was_late;
} rt_lag_watch;

/* Call once a second. Whether a host's ticks were far too late in this second and the one before,
 * which shows overload even where other programs keep it from using a whole core. */
bool rt_is_falling_behind(rt_lag_watch *watch, const rt_host_stats *stats);

#endif
