/* A room's minutes: what it owes the ledger. They are part of the room, and leave it in batches
 * (batch.h) as asks, so each entry reaches the store once whatever befalls the room. Nothing here
 * hashes or signs. */
#ifndef RT_ROOM_MINUTES_H
#define RT_ROOM_MINUTES_H

#include "room/batch.h"
#include "room/room.h"
#include "schema/value.h"

static inline bool rt_options_keep_ledger(const rt_schema *schema, const void *options)
{
    return schema->has_ledger &&
           (!schema->ledger_option || *(const bool *)rt_at(options, schema->ledger_option->offset));
}

static inline bool rt_keeps_ledger(const rt_room *room)
{
    return rt_options_keep_ledger(room->schema, room->options);
}

/* The room's age at which the next batch leaves; RT_NEVER if none waits. */
static inline uint64_t rt_minutes_due_ms(const rt_room *room)
{
    return room->minutes.due_ms ? room->minutes.due_ms : RT_NEVER;
}

/* Call these four only if the room keeps a ledger. */
void rt_minute_input(rt_room *room, rt_seat seat, uint32_t meant_tick, rt_bytes input);
/* Its fields are taken by rt_minute_births, as the event ends. */
void rt_minute_spawn(rt_room *room, rt_id id);
void rt_minute_score(rt_room *room, rt_seat seat, const char *board, int64_t score);
void rt_minute_event_end(rt_room *room, rt_event_kind kind);

/* The rest do nothing in any other room. */
void rt_minute_births(rt_room *room);
/* For each entity that the deed which is running was not allowed to write. */
void rt_minute_unwritten(rt_room *room, rt_id id);
void rt_minute_deed(rt_room *room, rt_seat seat, rt_bytes deed, bool had_effect);
/* `message` is a Statement. */
void rt_minute_statement(rt_room *room, rt_seat seat, const void *message);
/* While the seat still has its player. */
void rt_minute_departure(rt_room *room, rt_seat seat);

/* Before the room's asks are carried. Entries are in the old schema's terms, so `from` sends them
 * now; if it has too many asks open for that, `to` will record a gap. */
void rt_carry_minutes(rt_room *to, rt_room *from);
/* A batch that the store could not take goes again with the next, unless the ledger is full. */
void rt_take_ledger_answer(rt_room *room, rt_bytes batch, rt_store_status status);

/* Puts back the entries of a checkpoint. False if they are malformed. */
bool rt_restore_minutes(rt_room *room, rt_bytes entries);
void rt_minutes_free(rt_minutes *minutes);

#endif
