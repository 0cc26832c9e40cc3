/* What the people of a room under test do to the entities that clients may own. */
#include "testing/stage.h"

#include "room/deed.h"
#include "room/parts.h"

static rt_test_stage *begin_deed(rt_room *room, rt_seat seat, rt_deed_verb verb)
{
    rt_test_stage *stage = rt_stage_with_sender(room, seat);
    RT_TEST_REQUIRE(room->schema->has_host, "the schema has nothing that is `owned`");
    rt_write_bits(&stage->bytes, RT_DEED_TAG, 8);
    rt_write_bits(&stage->bytes, verb, 8);
    return stage;
}

/* Those that a client may write, and that differ from what the room has. */
static void write_leaves(rt_writer *out, const rt_type *record, const void *was, const void *wanted)
{
    unsigned place_bits = rt_bits_for(record->leaf_count);
    for (uint32_t i = 0; i < record->leaf_count; i++) {
        const rt_leaf *leaf = &record->leaves[i];
        const void *value = rt_at(wanted, leaf->offset);
        if (!leaf->writable ||
            (was && memcmp(rt_at(was, leaf->offset), value, leaf->type->size) == 0))
            continue;
        rt_stage_check_leaf(record, leaf, wanted);
        rt_write_bits(out, i + 1, place_bits);
        rt_value_write(out, leaf->type, value, RT_WIRE);
    }
    rt_write_bits(out, 0, place_bits);
}

static rt_id id_of(const rt_room *room, const void *held)
{
    RT_TEST_REQUIRE(held, "that entity is NULL; was its spawn refused?");
    return held == room->state ? 0 : ((const rt_entity *)held)->id;
}

const void *rt_test_spawn(rt_room *room, rt_seat seat, const char *type, const void *fields)
{
    int32_t number = rt_find_entity_type(room->schema, type);
    const rt_type *record = number < 0 ? NULL : room->schema->entities.items[number].record;
    RT_TEST_REQUIRE(record && record->owning, "the schema has no `owned` entity %s", type);
    rt_test_stage *stage = begin_deed(room, seat, RT_DEED_SPAWN);
    rt_write_varint(&stage->bytes, (uint64_t)number);
    write_leaves(&stage->bytes, record, NULL, fields);
    return rt_stage_post(stage, seat, true) ? rt_get(room, (uint32_t)number, stage->done) : NULL;
}

bool rt_test_write(rt_room *room, rt_seat seat, const void *held, const void *wanted)
{
    rt_test_stage *stage = begin_deed(room, seat, RT_DEED_WRITE);
    rt_holding holding = rt_find_holding(room, id_of(room, held));
    RT_TEST_REQUIRE(holding.value, "that is gone, or is not `owned`");
    rt_reconcile(room, &holding);
    rt_write_varint(&stage->bytes, ++stage->writes);
    rt_write_flag(&stage->bytes, true);
    rt_write_varint(&stage->bytes, id_of(room, held));
    rt_write_bits(&stage->bytes, *(uint32_t *)rt_at(held, holding.record->owning->term_offset), 8);
    write_leaves(&stage->bytes, holding.record, held, wanted);
    rt_write_flag(&stage->bytes, false);
    return rt_stage_post(stage, seat, true);
}

static rt_test_stage *begin_deed_on(rt_room *room, rt_seat seat, rt_deed_verb verb,
                                    const void *held)
{
    rt_test_stage *stage = begin_deed(room, seat, verb);
    rt_write_varint(&stage->bytes, id_of(room, held));
    return stage;
}

bool rt_test_despawn(rt_room *room, rt_seat seat, const void *entity)
{
    return rt_stage_post(begin_deed_on(room, seat, RT_DEED_DESPAWN, entity), seat, true);
}

bool rt_test_take(rt_room *room, rt_seat seat, const void *entity)
{
    return rt_stage_post(begin_deed_on(room, seat, RT_DEED_TAKE, entity), seat, true);
}

bool rt_test_give(rt_room *room, rt_seat seat, const void *held, rt_seat to)
{
    rt_test_stage *stage = begin_deed_on(room, seat, RT_DEED_GIVE, held);
    rt_write_varint(&stage->bytes, (uint32_t)(to + 1));
    return rt_stage_post(stage, seat, true);
}
