/* The server's ticks on the client's clock. Two times run from the frames' arrivals: the picture's,
 * just far enough behind that the next frame is there, and the input's, just far enough ahead that
 * an input arrives before its tick. Both change speed to get there. They never run backwards, jump
 * only forwards from far behind, and wait when frames have stopped for long. */
#ifndef RT_CLIENT_CLOCK_H
#define RT_CLIENT_CLOCK_H

#include "link/link.h"

enum {
    RT_CLOCK_WINDOWS = 16,
    RT_CLOCK_ROUND_TRIPS = 8,
    RT_MAX_LEAD_SECONDS = 2,        /* of an input over the room's tick */
    RT_COAST_US = 750000,           /* of silence that inputs go on through */
    RT_MAX_EXTRAPOLATED_US = 150000 /* of the picture over the newest frame */
};

/* A shift is the time at which that clock would show tick 0. */
typedef struct rt_clock {
    double period_us;
    double earliest[2]; /* shift of the earliest arrival, in this window and the last */
    double latest;      /* in this window */
    double spreads[RT_CLOCK_WINDOWS];         /* from the earliest to the latest; newest first */
    double round_trips[RT_CLOCK_ROUND_TRIPS]; /* newest first */
    double jitter_us;                         /* how much later than the earliest a frame may be */
    double steady_jitter_us;                  /* the part of that which is there most of the time */
    double least_rtt_us, most_rtt_us;
    double poll_delays[RT_CLOCK_WINDOWS], poll_delay_us; /* from an input being due to its making */
    double interval_us;                                  /* between the last two moves */
    double extra_lead_us;
    double margin_us; /* an input that is made this long after it was due can still be in time */
    double picture_shift, input_shift;
    uint64_t window_end_us, moved_us, measured_us, heard_us;
    uint32_t windows, newest_tick;
    uint32_t unsettled_frames; /* still to come after a drop, before arrivals keep time again */
    bool has_arrivals, is_running;
    double picture, input; /* the ticks, with fractions, as of the last move */
} rt_clock;

void rt_clock_start(rt_clock *clock, uint32_t tick_hz);
/* The connection has dropped. Both times coast on at their speed. */
void rt_clock_interrupt(rt_clock *clock);
bool rt_clock_coasts(const rt_clock *clock, uint64_t now_us);
/* Before a connection's first frame is noted. True if that is near enough to where the clock has
 * coasted for it to go on with all that it has learnt; otherwise it starts again. */
bool rt_clock_resume(rt_clock *clock, uint32_t tick, uint64_t now_us);
void rt_clock_note_frame(rt_clock *clock, uint32_t tick, uint64_t now_us);
/* For an input that was made `ticks` after it was due. */
void rt_clock_note_poll(rt_clock *clock, double ticks);
void rt_clock_move(rt_clock *clock, const rt_link *link, uint64_t now_us);
/* When a clock with this shift shows the tick. */
uint64_t rt_clock_time_of(const rt_clock *clock, double shift, double tick);

#endif
