/* Elo for teams. Each team is scored against each other one, and the mean of those surprises moves
 * its members by a step that shrinks from 64 points to 16 as they play more games. */
#ifndef RT_STORE_RATING_H
#define RT_STORE_RATING_H

#include "room/request.h"

enum { RT_FIRST_RATING = 1500 };

/* The answer to one row of RATINGS. */
rt_store_row rt_rating_row(const rt_store_row *asked, int32_t rating, uint32_t games);
/* Turns such rows into the answer to RATE. False if a player is among them twice. Nothing changes
 * if there is only one team. A team is as strong as its mean rating, and a larger one is expected
 * to win unless the game is `asymmetric` by design. */
bool rt_rate_rows(rt_store_row *rows, uint32_t count, bool asymmetric);

#endif
