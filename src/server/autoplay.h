/* Plays any game from its schema alone, for load tests and simulations. On each tick, each field of
 * the input takes a new random value with a chance of one in ten. Each message that clients may
 * send goes out with random fields about every four seconds, or at half its rate if that is less.
 * It spawns one entity of each type that it may own, lets their `smooth` fields wander, and gives
 * the others a random value about every four seconds.
 */
#ifndef RT_SERVER_AUTOPLAY_H
#define RT_SERVER_AUTOPLAY_H

#include <roomtick/client.h>

/* Zero, with `random` set, is a new one. */
typedef struct rt_autoplay {
    uint64_t random;
    uint64_t unsent_types; /* a bit for each type of message, modulo 64, that it leaves alone */
    void *input, *message;
    uint64_t *message_due_us;
    uint64_t readied_us, wrote_us, spawn_due_us, phase;
    uint32_t tick;
} rt_autoplay;

/* Call before each update. Gives when it next wants one for a message. */
uint64_t rt_autoplay_step(rt_autoplay *player, rt_client *client, uint64_t now_us);
void rt_autoplay_free(rt_autoplay *player);

#endif
