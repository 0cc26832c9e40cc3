/* A deed is a post in which a client acts on what clients may own.
 *
 *   byte 0, byte verb, and then
 *     WRITE     varint sequence; while a flag is set: varint id (0 is the state), byte term, leaves
 *     SPAWN     varint type, leaves
 *     DESPAWN   varint id
 *     TAKE      varint id
 *     GIVE      varint id (0 is the host's role), varint seat plus one
 *
 *   leaves      each is its place in the record plus one, in bits_for(leaves) bits, and its RT_WIRE
 *               value; a place of 0 ends them
 *
 * A term is a stretch in which the owner's idea of an entity stands. It ends when the owner
 * changes, a write is refused or the rules overwrite one. The client then takes the room's values,
 * and what it wrote in the old term is ignored. So the owner needs no echo of its writes. */
#ifndef RT_ROOM_DEED_H
#define RT_ROOM_DEED_H

#include "schema/schema.h"

enum {
    RT_DEED_TAG = 0,
    RT_TICKLESS_WRITES_PER_S = 30,
    RT_HOST_PULSE_US = 250000,
    RT_GUEST_PULSE_US = 1000000,
    RT_QUIET_MS = 2000, /* without a pulse, after which a host gives way */
};

typedef enum rt_deed_verb {
    RT_DEED_PULSE, /* the client is there and on show */
    RT_DEED_WRITE,
    RT_DEED_SPAWN, /* this and the next three are reliable, and are answered */
    RT_DEED_DESPAWN,
    RT_DEED_TAKE,
    RT_DEED_GIVE,
    RT_DEED_LOST,   /* in place of one that was made for an earlier schema */
    RT_DEED_EXCESS, /* in place of one beyond the seat's rate */
} rt_deed_verb;

static inline bool rt_is_deed(const rt_schema *schema, rt_bytes post)
{
    return schema->has_host && post.size > 0 && post.data[0] == RT_DEED_TAG;
}

#endif
