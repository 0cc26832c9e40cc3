/* The node's figures for each second of the last quarter of an hour, from the workers' counters.
 * They are kept while there are rooms, so a chart shows what led up to the operator's looking. */
#include "server/verbs.h"

#include "net/now.h"

#include <math.h>

enum { KEPT_S = 900, DEFAULT_S = 10, EVERY_US = 1000000 };

static const char *const columns[] = {"rooms",          "connections",     "tick_ms",
                                      "tick_p99_ms",    "late_p99_ms",     "down_bytes_per_s",
                                      "up_bytes_per_s", "rtt_ms",          "rtt_p95_ms",
                                      "loss_percent",   "loss_p95_percent"};

typedef struct sample {
    uint64_t time_us;
    float figures[RT_LENGTH(columns)]; /* NaN where nothing was observed */
} sample;

struct rt_vitals {
    rt_host_stats before;
    uint64_t before_us, count;
    bool is_running;
    uint64_t used_us[RT_ROUTES], measured_us;
    float loads[RT_ROUTES];
    sample samples[KEPT_S];
};

rt_vitals *rt_vitals_create(void)
{
    return RT_NEW(rt_vitals, 1);
}

static uint64_t growth(uint64_t before, uint64_t now)
{
    return now - RT_MIN(before, now);
}

static uint64_t count_between(const rt_histogram *before, const rt_histogram *now)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < RT_BUCKETS; i++)
        count += growth(before->buckets[i], now->buckets[i]);
    return count;
}

static float mean(const rt_histogram *before, const rt_histogram *now)
{
    uint64_t count = count_between(before, now);
    return count ? (float)growth(before->sum, now->sum) / (float)count : NAN;
}

/* As if each bucket's values were spread evenly over it. No less than the mean, which is exact. */
static float quantile(const rt_histogram *before, const rt_histogram *now, const rt_bounds bounds,
                      float share)
{
    float rank = share * (float)count_between(before, now);
    float value = (float)bounds[RT_BUCKETS - 2];
    for (uint32_t i = 0; i < RT_BUCKETS - 1; i++) {
        float held = (float)growth(before->buckets[i], now->buckets[i]);
        float low = i ? (float)bounds[i - 1] : 0;
        if (held > 0 && rank <= held) {
            value = low + ((float)bounds[i] - low) * rank / held;
            break;
        }
        rank -= held;
    }
    float average = mean(before, now);
    return isnan(average) ? NAN : fmaxf(value, average);
}

static sample sample_of(const rt_host_stats *was, const rt_host_stats *is, uint64_t now_us,
                        float seconds)
{
    return (sample){
        now_us,
        {(float)is->rooms, (float)is->connections, mean(&was->tick_us, &is->tick_us) / 1000,
         quantile(&was->tick_us, &is->tick_us, rt_tick_bounds_us, 0.99F) / 1000,
         quantile(&was->lateness_us, &is->lateness_us, rt_tick_bounds_us, 0.99F) / 1000,
         roundf((float)growth(was->sent_bytes, is->sent_bytes) / seconds),
         roundf((float)growth(was->received_bytes, is->received_bytes) / seconds),
         mean(&was->round_trip_us, &is->round_trip_us) / 1000,
         quantile(&was->round_trip_us, &is->round_trip_us, rt_round_trip_bounds_us, 0.95F) / 1000,
         mean(&was->loss_ppm, &is->loss_ppm) / 10000,
         quantile(&was->loss_ppm, &is->loss_ppm, rt_loss_bounds_ppm, 0.95F) / 10000}};
}

static void note_loads(const rt_node *node, rt_vitals *vitals)
{
    uint64_t elapsed_us = node->measured_us - vitals->measured_us;
    for (uint32_t route = 1; elapsed_us > 0 && route <= node->worker_count; route++) {
        uint64_t used_us = node->workers[route].used_us;
        vitals->loads[route] = (float)growth(vitals->used_us[route], used_us) / (float)elapsed_us;
        vitals->used_us[route] = used_us;
    }
    vitals->measured_us = node->measured_us;
}

uint64_t rt_run_vitals(rt_node *node)
{
    rt_vitals *vitals = rt_admin_vitals(node);
    bool has_rooms = rt_lobby_directory(node->lobby)->rooms.count > 0;
    if (vitals->is_running ? node->now_us >= vitals->before_us + EVERY_US : has_rooms) {
        rt_host_stats now = rt_crew_stats(node);
        if (vitals->is_running)
            vitals->samples[vitals->count++ % KEPT_S] =
                sample_of(&vitals->before, &now, node->now_us,
                          (float)(node->now_us - vitals->before_us) / 1e6F);
        note_loads(node, vitals);
        vitals->before = now;
        vitals->before_us = node->now_us;
        vitals->is_running = has_rooms;
    }
    return vitals->is_running ? vitals->before_us + EVERY_US : RT_NEVER;
}

static double rounded(float figure)
{
    return round((double)figure * 1000) / 1000;
}

double rt_worker_load(const rt_node *node, uint32_t route)
{
    const rt_vitals *vitals = rt_admin_vitals(node);
    return vitals->is_running ? rounded(fminf(vitals->loads[route], 1)) : 0;
}

static json_t *figure_json(float figure)
{
    if (!isfinite(figure))
        return json_null();
    return figure == roundf(figure) && figure < 1e15F ? json_integer((json_int_t)figure)
                                                      : json_real(rounded(figure));
}

void rt_verb_stats(const rt_verb_call *asked)
{
    const rt_vitals *vitals = rt_admin_vitals(asked->node);
    uint64_t now_us = asked->node->now_us;
    uint64_t now_ms = rt_unix_ms();
    uint64_t span_us = (asked->seconds ? asked->seconds : DEFAULT_S) * 1000000ULL;
    for (uint64_t i = growth(KEPT_S, vitals->count); i < vitals->count; i++) {
        const sample *kept = &vitals->samples[i % KEPT_S];
        uint64_t age_us = growth(kept->time_us, now_us);
        if (age_us > span_us)
            continue;
        json_t *row = json_pack("{sI}", "time_ms", (json_int_t)(now_ms - age_us / 1000));
        for (size_t column = 0; column < RT_LENGTH(columns); column++)
            json_object_set_new(row, columns[column], figure_json(kept->figures[column]));
        json_array_append_new(asked->task->rows, row);
    }
}
