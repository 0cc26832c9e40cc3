/* The store's calendar: which day or week of a leaderboard is meant, and how long receipts last. */
#ifndef RT_STORE_PERIODS_H
#define RT_STORE_PERIODS_H

#include "room/request.h"

enum { RT_DAY_MS = 86400000, RT_DAYS_FROM_MONDAY_TO_1970 = 3, RT_RECEIPT_DAYS = 30 };

static inline int32_t rt_period_of(rt_leaderboard board, int64_t unix_ms)
{
    if (board.span == RT_BOARD_ALL_TIME)
        return 0;
    if (board.period > 0)
        return board.period;
    int64_t day = unix_ms / RT_DAY_MS;
    int64_t now = board.span == RT_BOARD_DAILY ? day : (day + RT_DAYS_FROM_MONDAY_TO_1970) / 7;
    return (int32_t)(now + board.period);
}

/* The oldest that a PRUNE of `days` leaves. */
static inline int32_t rt_first_kept_period(rt_board_span span, int64_t days, int64_t unix_ms)
{
    return rt_period_of((rt_leaderboard){.span = span}, RT_MAX(unix_ms - days * RT_DAY_MS, 0));
}

#endif
