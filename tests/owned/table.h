/* Players of the yard on virtual time, and what each has been told. */
#ifndef RT_TESTS_OWNED_TABLE_H
#define RT_TESTS_OWNED_TABLE_H

#include "base/testing.h"
#include "server/sim.h"
#include "yard.h"

typedef struct player {
    rt_sim_client *sim;
    rt_client *client;
    uint32_t dones, refusals, messages[Score_TYPE + 1];
    rt_id done_id;
    rt_reason reason;
    char detail[RT_MAX_DETAIL_BYTES + 1];
    Shout shout;
} player;

extern rt_sim *sim;
extern player players[5];

/* With this game or, for NULL, the yard's schema alone. Seats the first `count` in order. */
void open_table(const rt_game *game, uint32_t count, rt_conditions conditions);
/* Also checks that no run was unrepeatable and no client's state went astray. */
int close_table(void **state);
player *seat_player(uint32_t index, rt_client_desc desc);
void run_ms(uint32_t ms);
rt_room *the_room(void);
/* These two wait for the answer. The first gives the entity's id, or 0 if it was refused. */
rt_id spawn(player *owner, uint32_t type, const void *fields);
bool is_done(player *who, rt_result sent);
/* NULL unless the player may write it. */
void *edit(const player *owner, uint32_t type, rt_id id);

#endif
