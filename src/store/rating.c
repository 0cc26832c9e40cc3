#include "store/rating.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

enum { SCALE = 400, FIRST_STEP = 64, LAST_STEP = 16, GAMES_TO_HALFWAY = 10, BOUND = 1000000 };

typedef struct rated {
    int32_t rating;
    uint32_t games;
    uint32_t team;    /* any number; in a free-for-all, each player has a different one */
    uint32_t placing; /* lower is better and equal is a draw; a team has its best member's */
} rated;

typedef struct side {
    uint32_t team, placing, size;
    double strength, surprise;
} side;

/* Its own, or else the first that is unused. */
static side *side_of(side *sides, uint32_t team)
{
    while (sides->size && sides->team != team)
        sides++;
    return sides;
}

static void compare(side *a, side *b)
{
    double expected = 1 / (1 + pow(10, (b->strength - a->strength) / SCALE));
    double result = a->placing == b->placing ? 0.5 : a->placing < b->placing;
    a->surprise += result - expected;
    b->surprise -= result - expected;
}

static void rate(rated *players, uint32_t count, bool asymmetric)
{
    side *sides = RT_NEW(side, count + 1);
    uint32_t side_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        side *own = side_of(sides, players[i].team);
        if (own->size == 0) {
            *own = (side){.team = players[i].team, .placing = players[i].placing};
            side_count++;
        }
        own->size++;
        own->placing = RT_MIN(own->placing, players[i].placing);
        own->strength += players[i].rating;
    }
    for (uint32_t i = 0; i < side_count; i++) {
        sides[i].strength /= sides[i].size;
        /* Twice the players, twice the odds. */
        sides[i].strength += asymmetric ? 0 : SCALE * log10(sides[i].size);
        for (uint32_t other = 0; other < i; other++)
            compare(&sides[i], &sides[other]);
    }
    for (uint32_t i = 0; side_count > 1 && i < count; i++) {
        rated *player = &players[i];
        double newness = GAMES_TO_HALFWAY / ((double)player->games + GAMES_TO_HALFWAY);
        double step = LAST_STEP + (FIRST_STEP - LAST_STEP) * newness;
        double change = round(step * side_of(sides, player->team)->surprise / (side_count - 1));
        player->rating = (int32_t)fmax(-BOUND, fmin(BOUND, player->rating + change));
        player->games += player->games < UINT32_MAX;
    }
    free(sides);
}

rt_store_row rt_rating_row(const rt_store_row *asked, int32_t rating, uint32_t games)
{
    rt_store_row row = {
        .amount = rating, .games = games, .team = asked->team, .placing = asked->placing};
    RT_SET_TEXT(row.player, asked->player);
    return row;
}

bool rt_rate_rows(rt_store_row *rows, uint32_t count, bool asymmetric)
{
    if (rt_blank_repeated_players(rows, count))
        return false;
    rated *players = RT_NEW(rated, count + 1);
    for (uint32_t i = 0; i < count; i++)
        players[i] = (rated){(int32_t)rows[i].amount, rows[i].games, rows[i].team, rows[i].placing};
    rate(players, count, asymmetric);
    for (uint32_t i = 0; i < count; i++) {
        if (!rows[i].player[0])
            continue;
        rows[i].change = (int32_t)(players[i].rating - rows[i].amount);
        rows[i].amount = players[i].rating;
        rows[i].games = players[i].games;
    }
    free(players);
    return true;
}
