/* A room's life, and the calls about the room as a whole. */
#include "room/parts.h"

#include "base/random.h"
#include "base/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_HOLD_MS = 30000 };

rt_room *rt_room_allocate(rt_rules *rules, rt_room_hooks hooks)
{
    const rt_schema *schema = rules->schema;
    rt_room *room = RT_NEW(rt_room, 1);
    *room =
        (rt_room){.rules = rules, .schema = schema, .hooks = hooks, .custody.owner = RT_NO_SEAT};
    room->state = rt_duplicate(schema->state->initial, schema->state->size);
    room->options = rt_duplicate(schema->options->initial, schema->options->size);
    room->seats = RT_NEW(rt_seat_state, rt_all_seats(schema));
    room->inputs = rt_allocate(schema->max_seats + 1, schema->input->size);
    for (rt_seat seat = 0; seat <= (rt_seat)schema->max_seats; seat++)
        rt_value_reset(schema->input, rt_seat_input(room, seat));
    if (schema->countdown_s)
        room->own_inputs =
            rt_duplicate(room->inputs, (size_t)schema->max_seats * schema->input->size);
    room->sent = RT_NEW(uint64_t, rt_post_tags(schema));
    room->pools = RT_NEW(rt_pool, schema->entities.count);
    for (uint32_t type = 0; type < schema->entities.count; type++)
        rt_pool_init(&room->pools[type], schema, &schema->entities.items[type]);
    return room;
}

rt_room *rt_room_prepare(rt_rules *rules, uint64_t seed, const void *options, rt_room_hooks hooks)
{
    rt_room *room = rt_room_allocate(rules, hooks);
    room->random = seed;
    room->hold_ms = room->schema->hold_s ? room->schema->hold_s * 1000 : DEFAULT_HOLD_MS;
    room->bot_target = room->schema->bots;
    if (options)
        memcpy(room->options, options, room->schema->options->size);
    rt_room_checkpoint(room);
    return room;
}

void rt_room_destroy(rt_room *room)
{
    if (!room)
        return;
    if (room->attached) {
        rt_watch_room(room, RT_NO_EVENT);
        RT_CALL(room, release, room);
    }
    for (rt_seat seat = 0; seat < (rt_seat)rt_all_seats(room->schema); seat++)
        rt_seat_clear(room, seat);
    for (uint32_t type = 0; type < room->schema->entities.count; type++)
        rt_pool_free(&room->pools[type]);
    rt_timers_free(&room->timers);
    rt_asks_free(&room->asks);
    rt_minutes_free(&room->minutes);
    rt_view_scratch_free(room->view_scratch);
    free(room->state);
    free(room->options);
    free(room->pools);
    free(room->seats);
    free(room->inputs);
    free(room->own_inputs);
    free(room->sent);
    free(room->close_detail);
    free(room->rejection);
    free(room->links.items);
    free(room->checkpoint.data);
    free(room->journal.data);
    free(room);
}

void rt_attach(rt_room *room, void *pointer)
{
    RT_ASSERT(room->rules->room.load,
              "give the rules a `load` that attaches it to a restored room");
    room->attached = pointer;
}

void *rt_attached(const rt_room *room)
{
    return room->attached;
}

void *rt_state(rt_room *room)
{
    return room->state;
}

const void *rt_options(const rt_room *room)
{
    return room->options;
}

uint32_t rt_tick(const rt_room *room)
{
    return room->tick;
}

float rt_dt(const rt_room *room)
{
    return room->schema->tick_hz ? 1.0F / (float)room->schema->tick_hz : 0;
}

uint64_t rt_time_ms(const rt_room *room)
{
    return room->time_ms;
}

uint64_t rt_room_id(const rt_room *room)
{
    return room->charter.id;
}

uint64_t rt_created_ms(const rt_room *room)
{
    return room->charter.created_ms;
}

bool rt_is_matched(const rt_room *room)
{
    return room->charter.expected > 0;
}

int32_t rt_random_int(rt_room *room, int32_t low, int32_t high)
{
    if (high <= low)
        return low;
    return (int32_t)((int64_t)low +
                     rt_random_below(&room->random, (uint64_t)((int64_t)high - low + 1)));
}

float rt_random_float(rt_room *room, float low, float high)
{
    float value = (float)(low + rt_random_unit(&room->random) * ((double)high - low));
    return value == high ? nextafterf(high, low) : value;
}

bool rt_random_chance(rt_room *room, float probability)
{
    return rt_random_unit(&room->random) < probability;
}

void rt_lock(rt_room *room, bool locked)
{
    room->locked = locked;
}

char *rt_copy_detail(const char *detail)
{
    char *copy = RT_NEW(char, RT_MAX_DETAIL_BYTES + 1);
    rt_text_copy(copy, RT_MAX_DETAIL_BYTES + 1, detail);
    return copy;
}

void rt_close(rt_room *room, const char *detail)
{
    if (!room->close_detail)
        room->close_detail = rt_copy_detail(detail);
}

void rt_log(rt_room *room, const char *format, ...)
{
    if (!room->hooks.log)
        return;
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    rt_format_line(line, sizeof line, format, arguments);
    va_end(arguments);
    room->hooks.log(room->hooks.context, line);
}

static void print(const rt_room *room, rt_printing what, const char *text)
{
    RT_ASSERT(room->hooks.print, "write documents only from `describe`");
    room->hooks.print(room->hooks.context, what, text);
}

void rt_document(rt_room *room, const char *name)
{
    print(room, RT_PRINT_NAME, name);
}

void rt_print(rt_room *room, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = RT_NEW(char, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    print(room, RT_PRINT_JSON, text);
    free(text);
}

void rt_print_text(rt_room *room, const char *text)
{
    print(room, RT_PRINT_TEXT, text);
}

void rt_room_describe(rt_room *room)
{
    rt_watch_room(room, RT_NO_EVENT);
    RT_CALL(room, describe, room);
}

static void report(rt_room *room, const rt_type *record, const rt_leaf *leaf)
{
    rt_rules *rules = room->rules;
    for (uint32_t i = 0; i < rules->reported.count; i++)
        if (rules->reported.items[i] == leaf)
            return;
    RT_APPEND(rules->reported) = leaf;
    const rt_type *type = leaf->type;
    if (type->kind == RT_KIND_INT || type->kind == RT_KIND_ENUM || type->kind == RT_KIND_QUANTISED)
        rt_log(room, "%s.%s was set outside %.10g..%.10g, and is clamped", record->name, leaf->path,
               type->low, type->high);
    else
        rt_log(room, "%s.%s was set to what its type cannot hold, and is mended", record->name,
               leaf->path);
}

void rt_mend_all_and_report(rt_room *room, const rt_type *record, void *values, uint32_t count)
{
    for (const rt_leaf *leaf = record->leaves; leaf < record->leaves + record->leaf_count; leaf++)
        if (rt_values_mend(leaf->type, rt_at(values, leaf->offset), count, record->size))
            report(room, record, leaf);
}

void rt_mend_and_report(rt_room *room, const rt_type *record, void *value)
{
    rt_mend_all_and_report(room, record, value, 1);
}
