#include "client/clock.h"

#include <math.h>

enum {
    WINDOW_US = 500000,
    WINDOW_TICKS = 4, /* if that is longer */
    WARY_WINDOWS = 4,
    MAX_JITTER_US = 400000,
    MAX_POLL_DELAY_US = 100000,
    SAFETY_US = 3000,
    MAX_SLIP_US = 400000, /* of the room's ticks, in a drop that the clock coasts through */
};

/* How a clock makes up an error: the time that it would take at its first speed, and the most by
 * which its speed may differ. Each is quick towards safety and slow away from it. */
typedef struct pace {
    double hurry_us, most_hurry, linger_us, most_linger, jump_us;
} pace;

static const pace picture_pace = {2000000, 0.1, 500000, 0.5, 500000};
static const pace input_pace = {400000, 0.3, 1500000, 0.5, 300000};

static void restart(rt_clock *clock, double period_us)
{
    *clock = (rt_clock){.period_us = period_us, .extra_lead_us = clock->extra_lead_us};
}

void rt_clock_start(rt_clock *clock, uint32_t tick_hz)
{
    restart(clock, tick_hz ? 1e6 / tick_hz : 0);
}

void rt_clock_interrupt(rt_clock *clock)
{
    clock->unsettled_frames = 2;
}

bool rt_clock_coasts(const rt_clock *clock, uint64_t now_us)
{
    return clock->is_running && clock->unsettled_frames && now_us < clock->heard_us + RT_COAST_US;
}

bool rt_clock_resume(rt_clock *clock, uint32_t tick, uint64_t now_us)
{
    double shift = (double)now_us - tick * clock->period_us;
    if (!rt_clock_coasts(clock, now_us) || fabs(shift - clock->earliest[0]) > MAX_SLIP_US) {
        restart(clock, clock->period_us);
        return false;
    }
    clock->heard_us = now_us;
    return true;
}

static void push(double *samples, size_t count, double sample)
{
    memmove(samples + 1, samples, (count - 1) * sizeof *samples);
    samples[0] = sample;
}

/* The largest sample after passing over `rare` larger ones; `rare` is less than `count`. */
static double usual_peak(const double *samples, uint32_t count, uint32_t rare)
{
    double peak = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t as_large = 0;
        for (uint32_t k = 0; samples[i] > peak && k < count; k++)
            as_large += samples[k] >= samples[i];
        peak = as_large > rare ? samples[i] : peak;
    }
    return peak;
}

/* What happens seldom, such as a stall or a change of route, is not provided for. */
static void judge_windows(rt_clock *clock)
{
    clock->jitter_us = usual_peak(clock->spreads, RT_CLOCK_WINDOWS, clock->windows / 6);
    clock->steady_jitter_us = usual_peak(clock->spreads, RT_CLOCK_WINDOWS, clock->windows / 3);
    clock->poll_delay_us = usual_peak(clock->poll_delays, RT_CLOCK_WINDOWS, clock->windows / 6);
}

static double delay_us(const rt_clock *clock)
{
    return clock->period_us + clock->jitter_us + SAFETY_US;
}

void rt_clock_note_frame(rt_clock *clock, uint32_t tick, uint64_t now_us)
{
    double shift = (double)now_us - tick * clock->period_us;
    if (now_us >= clock->window_end_us) {
        clock->earliest[1] = clock->has_arrivals ? clock->earliest[0] : shift;
        clock->earliest[0] = clock->latest = shift;
        push(clock->spreads, RT_CLOCK_WINDOWS, 0);
        push(clock->poll_delays, RT_CLOCK_WINDOWS, 0);
        clock->window_end_us = now_us + (uint64_t)fmax(WINDOW_US, WINDOW_TICKS * clock->period_us);
        clock->windows = RT_MIN(clock->windows + 1, RT_CLOCK_WINDOWS);
        clock->has_arrivals = true;
        judge_windows(clock);
    }
    /* The room or the picture may have stood still, and the first frame leaves between ticks. */
    if (clock->unsettled_frames) {
        clock->unsettled_frames--;
        clock->earliest[0] = clock->earliest[1] = clock->latest = shift;
        clock->picture_shift = fmin(clock->picture_shift, shift + delay_us(clock) + SAFETY_US);
    }
    clock->newest_tick = tick;
    clock->earliest[0] = fmin(clock->earliest[0], shift);
    clock->latest = fmax(clock->latest, shift);
    double spread = fmin(clock->latest - clock->earliest[0], MAX_JITTER_US);
    if (spread > clock->spreads[0]) {
        clock->spreads[0] = spread;
        if (spread > clock->steady_jitter_us)
            judge_windows(clock);
    }
}

/* A loop whose rate is close to the tick's is late by the same part of its interval for seconds,
 * and then suddenly by all of it. A program that sleeps until the deadline is hardly late at all.
 */
void rt_clock_note_poll(rt_clock *clock, double ticks)
{
    double delay = fmin(fmin(8 * ticks * clock->period_us, clock->interval_us), MAX_POLL_DELAY_US);
    if (delay > clock->poll_delays[0]) {
        clock->poll_delays[0] = delay;
        if (delay > clock->poll_delay_us)
            judge_windows(clock);
    }
}

/* The link's own average would stay far out for seconds after one stall at either end. */
static void note_round_trip(rt_clock *clock, const rt_link *link)
{
    if (link->latest_rtt_us == 0) {
        if (clock->measured_us == 0)
            clock->least_rtt_us = link->path.rtt_us;
        return;
    }
    if (clock->measured_us == link->peer_report_us)
        return;
    double *samples = clock->round_trips;
    if (clock->measured_us == 0)
        samples[0] = samples[1] = link->latest_rtt_us;
    push(samples, RT_CLOCK_ROUND_TRIPS, link->latest_rtt_us);
    clock->measured_us = link->peer_report_us;
    clock->least_rtt_us = fmin(samples[0], fmin(samples[1], samples[2]));
    clock->most_rtt_us = usual_peak(samples, RT_CLOCK_ROUND_TRIPS, 1);
}

/* The way up is taken to be as uneven as the way down, unless round trips show it to be worse. */
static double margin_us(const rt_clock *clock, const rt_link *link)
{
    double unevenness = clock->jitter_us;
    if (link->stream && !link->path.is_reliable) {
        /* A lost input is made good by the next packet, which must then still be in time. It does
         * not wait to be sent again, as a frame now and then does. */
        float loss = link->path.loss;
        double spare_packets = (loss > 0.005F) + (loss > 0.07F) + (loss > 0.18F);
        double spare_us = spare_packets * fmax(clock->period_us, clock->poll_delay_us);
        double jitter_us = fmin(clock->jitter_us, 2 * clock->steady_jitter_us);
        unevenness = fmax(jitter_us, spare_us + jitter_us / 4);
    } else if (clock->windows <= WARY_WINDOWS) {
        /* It is too early to know that TCP loses nothing, and each loss costs a round trip. */
        unevenness = fmax(unevenness, fmin(clock->least_rtt_us, MAX_JITTER_US));
    }
    unevenness = fmax(unevenness, fmin(clock->most_rtt_us - clock->least_rtt_us, MAX_JITTER_US));
    return unevenness + clock->poll_delay_us + clock->extra_lead_us + SAFETY_US;
}

static double approach(const rt_clock *clock, const pace *pace, double shift, double target)
{
    double error = target - shift;
    if (!clock->is_running || error < -pace->jump_us)
        return target;
    double speed = error < 0 ? fmin(-error / pace->hurry_us + 0.005, pace->most_hurry)
                             : fmin(error / pace->linger_us + 0.005, pace->most_linger);
    double most = speed * clock->interval_us;
    return shift + fmax(fmin(error, most), -most);
}

/* Gives the clock's tick, and holds it there if it would pass `limit`. */
static double tick_at(const rt_clock *clock, double *shift, double limit, uint64_t now_us)
{
    *shift = fmax(*shift, (double)now_us - limit * clock->period_us);
    return fmin(fmax(((double)now_us - *shift) / clock->period_us, 0), UINT32_MAX - 4096.0);
}

static void steer(rt_clock *clock, const rt_link *link)
{
    clock->heard_us = link->heard_us;
    note_round_trip(clock, link);
    clock->margin_us = margin_us(clock, link);
    double earliest = fmin(clock->earliest[0], clock->earliest[1]);
    double lead = clock->least_rtt_us + clock->margin_us;
    clock->picture_shift =
        approach(clock, &picture_pace, clock->picture_shift, earliest + delay_us(clock));
    clock->input_shift = approach(clock, &input_pace, clock->input_shift, earliest - lead);
}

void rt_clock_move(rt_clock *clock, const rt_link *link, uint64_t now_us)
{
    if (!clock->has_arrivals)
        return;
    clock->interval_us = (double)(now_us - clock->moved_us);
    if (!clock->unsettled_frames || !clock->is_running)
        steer(clock, link);

    /* A silent server may have stalled, and ticks made meanwhile would have to be waited for later.
     * The clock waits within a tick, so that the next input's deadline is not due at once. */
    bool is_silent = (double)now_us > (double)clock->heard_us + clock->period_us + RT_COAST_US;
    double most_lead = is_silent ? 0 : ceil(RT_MAX_LEAD_SECONDS * 1e6 / clock->period_us);
    double last_input = fmax(floor(clock->input + 0.25), clock->newest_tick + most_lead) + 0.5;
    last_input = fmax(last_input, clock->input);
    double last_picture = clock->newest_tick + RT_MAX_EXTRAPOLATED_US / clock->period_us;
    clock->picture = tick_at(clock, &clock->picture_shift, last_picture, now_us);
    clock->input = tick_at(clock, &clock->input_shift, last_input, now_us);
    clock->moved_us = now_us;
    clock->is_running = true;
}

uint64_t rt_clock_time_of(const rt_clock *clock, double shift, double tick)
{
    return (uint64_t)fmax(shift + tick * clock->period_us + 2, 0);
}
