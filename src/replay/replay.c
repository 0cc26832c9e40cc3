#include "replay/replay.h"

#include "base/text.h"
#include "net/files.h"
#include "room/journal.h"

#include <errno.h>
#include <stdlib.h>

static bool load_block(rt_reel *reel, size_t block)
{
    if (!reel->unpacker)
        reel->unpacker = ZSTD_createDCtx();
    RT_ASSERT(reel->unpacker, "out of memory");
    reel->block = reel->next_block = RT_MAX(block, RT_REPLAY_HEAD_BYTES);
    reel->at = reel->parts.bits = 0;
    reel->state = RT_BLOCK_WHOLE;
    if (reel->block >= reel->file.size)
        return false;
    reel->state = rt_block_read(reel->file, &reel->next_block, reel->unpacker, &reel->parts);
    return reel->state == RT_BLOCK_WHOLE;
}

bool rt_reel_next(rt_reel *reel, rt_part *part)
{
    while (reel->at == reel->parts.bits / 8)
        if (!load_block(reel, reel->next_block))
            return false;
    rt_reader in = rt_reader_of(rt_written(&reel->parts));
    in.at_bit = 8 * reel->at;
    *part = rt_part_read(&in);
    reel->place = (rt_part_place){reel->block, reel->at};
    reel->at = in.at_bit / 8;
    reel->state = rt_reader_ok(&in) ? RT_BLOCK_WHOLE : RT_BLOCK_DAMAGED;
    return rt_reader_ok(&in);
}

void rt_reel_wind(rt_reel *reel, rt_part_place place)
{
    if (load_block(reel, place.block))
        reel->at = place.at;
}

void rt_reel_free(rt_reel *reel)
{
    ZSTD_freeDCtx(reel->unpacker);
    free(reel->parts.data);
}

/* Each take_ function gives NULL, or what is wrong with the part. */
typedef struct survey {
    rt_replay *replay;
    rt_reel reel;
    rt_rules *blank_rules; /* of the present schema, without callbacks */
    uint32_t code;
    rt_part_kind previous;
    rt_checkpoint_head marked;
} survey;

static void note_name(rt_replay *replay, rt_bytes bytes)
{
    if (bytes.size > RT_MAX_NAME_BYTES || replay->names.count == RT_MAX_LISTED)
        return;
    char *name =
        rt_duplicate(bytes.data, rt_text_valid_bytes((const char *)bytes.data, bytes.size));
    rt_text_make_printable(name);
    for (uint32_t i = 0; i < replay->names.count; i++)
        if (strcmp(replay->names.items[i], name) == 0) {
            free(name);
            return;
        }
    RT_APPEND(replay->names) = name;
}

static const char *take_code(survey *scan, const rt_part *part)
{
    rt_replay *replay = scan->replay;
    char *text = rt_duplicate(part->bytes.data, part->bytes.size);
    rt_error error;
    rt_rules_destroy(scan->blank_rules);
    scan->blank_rules = rt_rules_bind(&(rt_game){.abi = RT_GAME_ABI, .schema = text}, &error);
    free(text);
    if (!scan->blank_rules)
        return "its schema cannot be read";
    const rt_schema *schema = scan->blank_rules->schema;
    if (replay->codes.count > 0 &&
        (replay->room != part->room || strcmp(replay->game, schema->game) != 0))
        return "it goes on with another room";
    RT_SET_TEXT(replay->game, schema->game);
    replay->room = part->room;
    replay->tick_hz = schema->tick_hz;
    for (scan->code = 0; scan->code < replay->codes.count; scan->code++)
        if (replay->codes.items[scan->code].hash == part->hash)
            return strcmp(replay->codes.items[scan->code].schema, schema->text) == 0
                       ? NULL
                       : "one code has two schemas";
    if (replay->codes.count == RT_MAX_REPLAY_CODES)
        return "its code changes more than 1024 times";
    RT_APPEND(replay->codes) =
        (rt_replay_code){part->hash, rt_duplicate(schema->text, strlen(schema->text)), UINT32_MAX};
    return NULL;
}

static bool note_seated(survey *scan, rt_bytes checkpoint)
{
    rt_room *room =
        rt_room_restore(scan->blank_rules, checkpoint, (rt_bytes){0}, (rt_room_hooks){0});
    if (!room)
        return false;
    for (uint32_t seat = 0; seat < room->schema->max_seats; seat++)
        if (room->seats[seat].occupant == RT_PERSON)
            note_name(scan->replay, rt_bytes_of_text(room->seats[seat].name));
    rt_room_destroy(room);
    return true;
}

static void take_time(survey *scan, rt_checkpoint_head head)
{
    scan->marked = head;
    scan->replay->last_tick = head.tick;
    scan->replay->last_ms = head.time_ms;
}

static const char *take_keyframe(survey *scan, rt_bytes checkpoint)
{
    rt_replay *replay = scan->replay;
    rt_checkpoint_head head;
    if (!rt_checkpoint_read_head(checkpoint, &head))
        return "its checkpoints are those of another version of Roomtick";
    uint32_t count = replay->keyframes.count;
    bool follows = count > 0 && replay->keyframes.items[count - 1].code == scan->code &&
                   head.events == replay->end_events;
    if (!follows && !note_seated(scan, checkpoint))
        return "a checkpoint does not fit its schema";
    if (count == 0 || head.tick < replay->first_tick) {
        replay->first_tick = head.tick;
        replay->first_ms = head.time_ms;
    }
    replay->hashes += follows;
    replay->gaps += count > 0 && head.events > replay->end_events;
    replay->rollbacks += head.events < replay->end_events;
    rt_replay_code *code = &replay->codes.items[scan->code];
    code->first_tick = RT_MIN(code->first_tick, head.tick);
    RT_APPEND(replay->keyframes) = (rt_keyframe){scan->reel.place, scan->code, head.tick, follows};
    replay->end_events = head.events;
    take_time(scan, head);
    return NULL;
}

static const char *take_events(survey *scan, rt_bytes journal)
{
    rt_replay *replay = scan->replay;
    const rt_schema *schema = scan->blank_rules->schema;
    for (rt_reader in = rt_reader_of(journal); rt_bits_left(&in) > 0;) {
        rt_event event = rt_journal_read(&in);
        rt_event_kind kind = event.kind & ~RT_EVENT_DROPPED;
        if (!rt_reader_ok(&in))
            return "an event is cut short";
        if (kind == RT_EVENT_TICK && schema->tick_hz && replay->last_tick < UINT32_MAX)
            replay->last_ms = (uint64_t)++replay->last_tick * 1000 / schema->tick_hz;
        if (kind == RT_EVENT_TIME)
            replay->last_ms = RT_MIN(event.number, RT_MAX_AGE_MS);
        rt_joiner joiner;
        if (event.kind == RT_EVENT_JOIN && (uint32_t)event.seat < schema->max_seats &&
            rt_read_joiner(event.bytes, &joiner))
            note_name(replay, rt_bytes_of_text(joiner.name));
        if (kind != event.kind && replay->tombstone_count++ < RT_MAX_LISTED)
            RT_APPEND(replay->tombstones) =
                (rt_tombstone){replay->end_events, replay->last_tick, kind};
        replay->events++;
        replay->end_events++;
    }
    return NULL;
}

static const char *take_mark(survey *scan, const rt_part *part)
{
    rt_checkpoint_head head = scan->marked;
    if (part->ticks > UINT32_MAX - head.tick || part->ms > RT_MAX_AGE_MS - head.time_ms)
        return "its time runs out of range";
    head.tick += part->ticks;
    head.time_ms += part->ms;
    scan->replay->hashes++;
    take_time(scan, head);
    return NULL;
}

static const char *take_part(survey *scan, const rt_part *part)
{
    bool needs_code = scan->previous == 0 || scan->previous >= RT_PART_END;
    if ((needs_code && part->kind != RT_PART_CODE) ||
        (scan->previous == RT_PART_CODE && part->kind != RT_PART_KEYFRAME))
        return "its parts are out of order";
    scan->previous = part->kind;
    switch (part->kind) {
    case RT_PART_CODE:
        return take_code(scan, part);
    case RT_PART_KEYFRAME:
        return take_keyframe(scan, part->bytes);
    case RT_PART_EVENTS:
        return take_events(scan, part->bytes);
    case RT_PART_MARK:
        return take_mark(scan, part);
    default:
        return NULL;
    }
}

static rt_result survey_parts(rt_replay *replay, const char *name, rt_error *error)
{
    survey scan = {replay, .reel.file = replay->file};
    const char *wrong = NULL;
    for (rt_part part; !wrong && rt_reel_next(&scan.reel, &part);)
        wrong = take_part(&scan, &part);
    rt_rules_destroy(scan.blank_rules);
    rt_reel_free(&scan.reel);
    replay->is_cut = scan.reel.state == RT_BLOCK_CUT || scan.previous < RT_PART_END;
    replay->ends_in_fault = scan.previous == RT_PART_FAULT;
    replay->last_ms = RT_MAX(replay->last_ms, replay->first_ms);
    if (scan.reel.state == RT_BLOCK_DAMAGED)
        return rt_fail(error, RT_ERROR_INVALID, "%s is corrupt: the block at byte %zu is damaged",
                       name, scan.reel.block);
    if (wrong)
        return rt_fail(error, RT_ERROR_INVALID, "%s cannot be played: %s (the block at byte %zu)",
                       name, wrong, scan.reel.block);
    if (replay->keyframes.count == 0)
        return rt_fail(error, RT_ERROR_INVALID,
                       "%s is truncated before its first keyframe, so it has nothing to play",
                       name);
    return RT_OK;
}

rt_replay *rt_replay_adopt(rt_bytes file, const char *name, rt_error *error)
{
    uint32_t version;
    rt_replay *replay = RT_NEW(rt_replay, 1);
    replay->file = file;
    if (rt_block_read_head(file, &version) != RT_BLOCK_DAMAGED) {
        if (survey_parts(replay, name, error) == RT_OK)
            return replay;
    } else if (version) {
        rt_fail(error, RT_ERROR_INVALID,
                "%s is a replay of version %u, or is corrupt; this Roomtick reads version %d", name,
                version, RT_REPLAY_VERSION);
    } else {
        rt_fail(error, RT_ERROR_INVALID, "%s is not a replay, or its start is corrupt", name);
    }
    rt_replay_destroy(replay);
    return NULL;
}

rt_replay *rt_replay_open(const char *path, rt_error *error)
{
    rt_bytes file;
    if (rt_read_file(path, RT_MAX_REPLAY_BYTES, &file))
        return rt_replay_adopt(file, path, error);
    rt_fail(error, RT_ERROR_SYSTEM, "cannot read %s: %s", path, strerror(errno));
    return NULL;
}

void rt_replay_destroy(rt_replay *replay)
{
    if (!replay)
        return;
    for (uint32_t i = 0; i < replay->codes.count; i++)
        free(replay->codes.items[i].schema);
    for (uint32_t i = 0; i < replay->names.count; i++)
        free(replay->names.items[i]);
    free(replay->codes.items);
    free(replay->keyframes.items);
    free(replay->tombstones.items);
    free((void *)replay->names.items);
    free((void *)replay->file.data);
    free(replay);
}
