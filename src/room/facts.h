/* What anyone may know of a room beyond its counts: its `listed` fields, as RT_WIRE values.
 *
 *   the state's listed fields; then for each type of entity that has any, and for each entity:
 *   a set flag, its listed fields, its owner and its team; and after the type's last, a clear flag
 */
#ifndef RT_ROOM_FACTS_H
#define RT_ROOM_FACTS_H

#include "room/room.h"

/* Entities that would begin beyond this are left out. */
enum { RT_MAX_FACTS_BYTES = 32768 };

bool rt_has_listed_fields(const rt_type *record);
void rt_write_facts(rt_writer *out, const rt_room *room);
/* Fills in the record's listed fields, and an entity's owner and team. */
void rt_read_listed(rt_reader *in, const rt_type *record, void *value);

#endif
