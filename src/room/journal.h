/* Events as bytes. A journal is one entry after another:
 *
 *   byte     kind, + 16 if a seat follows, + 32 if a number follows, + 64 if bytes follow,
 *            + 128 if the event was dropped
 *   varint   seat
 *   varint   number
 *   blob     bytes
 *
 * What is left out is zero. The checkpoint that it follows carries the format's version. */
#ifndef RT_ROOM_JOURNAL_H
#define RT_ROOM_JOURNAL_H

#include "room/room.h"

void rt_journal_write(rt_writer *out, const rt_event *event);
/* The event borrows from the reader. */
rt_event rt_journal_read(rt_reader *in);

/* Counts the journal's whole entries. `last`, which may be NULL, receives the last of them. */
uint64_t rt_journal_count(rt_bytes journal, rt_event *last);

/* Appends the journal to `out` with its last whole event made a tombstone. The engine still does
 * its own part of that event, but calls no rules other than `sees_`. A message is refused, and a
 * join does not happen. A tick runs no timers, and passes over the call of `timer`, which may be 0.
 */
void rt_journal_bury(rt_writer *out, rt_bytes journal, rt_timer timer);

#endif
