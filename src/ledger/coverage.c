#include "ledger/coverage.h"

#include "ledger/statement.h"
#include "room/batch.h"

#include <stdlib.h>

typedef struct room {
    rt_indexed by_id;
    rt_index updates, keys;
} room;

/* A player's update, or match key, found by a hash of both. */
typedef struct fact {
    rt_indexed by_name;
    uint8_t name[RT_HASH_BYTES];
} fact;

/* Its statement may come before or after it was accepted. */
typedef struct update {
    fact fact;
    uint32_t accepted, mentioned;
    bool is_input;
} update;

typedef struct match_key {
    fact fact;
    uint8_t running_hash[RT_HASH_BYTES];
} match_key;

/* An `updates` event, while it is read. */
typedef struct reading {
    rt_coverage *coverage;
    room *room;
    const char *player;
} reading;

/* Makes it if it is new, unless `size` is 0. */
static void *find_fact(rt_index *facts, const char *player, rt_bytes subject, size_t size)
{
    fact wanted = {0};
    RT_HASH_PARTS(wanted.name, {(const uint8_t *)player, strlen(player) + 1}, subject);
    memcpy(&wanted.by_name.key, wanted.name, sizeof wanted.by_name.key);
    fact *found;
    while ((found = (fact *)rt_index_find(facts, wanted.by_name.key)) &&
           memcmp(found->name, wanted.name, sizeof wanted.name) != 0)
        wanted.by_name.key++;
    if (!found && size) {
        found = memcpy(rt_allocate(1, size), &wanted, sizeof wanted);
        rt_index_add(facts, &found->by_name);
    }
    return found;
}

static void free_facts(rt_index *facts)
{
    RT_EACH_INDEXED(fact, each, facts)
        free(each);
    free((void *)facts->buckets);
}

static void free_room(rt_coverage *coverage, room *ended)
{
    free_facts(&ended->updates);
    free_facts(&ended->keys);
    rt_index_remove(&coverage->rooms, &ended->by_id);
    free(ended);
}

static bool take_grant(const reading *from, const json_t *given, const uint8_t *ledger_key)
{
    rt_grant grant;
    if (!rt_grant_holds(rt_json_bytes(json_object_get(given, "message")),
                        rt_json_bytes(json_object_get(given, "signature")), from->player,
                        ledger_key, &grant))
        return false;
    find_fact(&from->room->keys, from->player, RT_BYTES_OF(grant.match_key), sizeof(match_key));
    return true;
}

/* A client that resumes sends its standing input again. That names its tick, so one signature does
 * for both; any other update needs one for each time that it was accepted. */
static uint32_t covered(const update *known)
{
    return known->is_input && known->mentioned ? known->accepted
                                               : RT_MIN(known->accepted, known->mentioned);
}

static uint32_t unaccepted(const update *known)
{
    return known->mentioned - RT_MIN(known->accepted, known->mentioned);
}

static void recount(rt_coverage_counts *counts, const update *before, const update *now)
{
    counts->signed_updates = counts->signed_updates - covered(before) + covered(now);
    counts->unaccepted = counts->unaccepted - unaccepted(before) + unaccepted(now);
}

static void take_mention(const reading *from, rt_bytes mention)
{
    update *known = find_fact(&from->room->updates, from->player, mention, sizeof(update));
    update before = *known;
    known->mentioned++;
    recount(&from->coverage->counts, &before, known);
}

static bool take_statement(const reading *from, const json_t *given)
{
    rt_writer *decoded = &from->coverage->decoded;
    uint64_t id = from->room->by_id.key;
    rt_statement_head head;
    if (!RT_READ_MEMBER(given, "key", head.key) ||
        !RT_READ_MEMBER(given, "previous", head.previous) ||
        !RT_READ_MEMBER(given, "signature", head.signature) ||
        !rt_decode_base64(rt_json_bytes(json_object_get(given, "mentions")), decoded) ||
        !rt_statement_holds(&head, id, rt_written(decoded)))
        return false;
    match_key *key = find_fact(&from->room->keys, from->player, RT_BYTES_OF(head.key), 0);
    if (!key)
        return true;
    from->coverage->counts.breaks +=
        memcmp(key->running_hash, head.previous, sizeof head.previous) != 0;
    rt_running_hash(head.previous, id, rt_written(decoded), key->running_hash);
    for (rt_reader in = rt_reader_of(rt_written(decoded)); rt_bits_left(&in) > 0;)
        take_mention(from, rt_read_blob(&in));
    return true;
}

static bool take_update(const reading *from, const json_t *given)
{
    rt_coverage *coverage = from->coverage;
    uint8_t space[RT_MAX_MENTION_BYTES];
    if (!rt_decode_base64(rt_json_bytes(given), &coverage->decoded))
        return false;
    update *known = find_fact(&from->room->updates, from->player,
                              rt_mention(rt_written(&coverage->decoded), space), sizeof(update));
    update before = *known;
    known->accepted++;
    known->is_input = coverage->decoded.bits > 0 && *coverage->decoded.data == RT_INPUT_MARK;
    coverage->counts.updates++;
    recount(&coverage->counts, &before, known);
    return true;
}

const char *rt_cover_event(rt_coverage *coverage, const json_t *event,
                           const uint8_t ledger_key[RT_PUBLIC_KEY_BYTES])
{
    uint64_t id = (uint64_t)json_integer_value(json_object_get(event, "room"));
    const char *player = json_string_value(json_object_get(event, "player"));
    reading from = {coverage, (room *)rt_index_find(&coverage->rooms, id), player ? player : ""};
    if (!rt_is_event(event, "updates")) {
        if (from.room && rt_is_event(event, "close"))
            free_room(coverage, from.room);
        return NULL;
    }
    if (!from.room) {
        from.room = RT_NEW(room, 1);
        from.room->by_id.key = id;
        rt_index_add(&coverage->rooms, &from.room->by_id);
    }
    const json_t *grants = json_object_get(event, "grants");
    const json_t *statements = json_object_get(event, "statements");
    const json_t *updates = json_object_get(event, "updates");
    for (size_t i = 0; i < json_array_size(grants); i++)
        if (!take_grant(&from, json_array_get(grants, i), ledger_key))
            return "holds a grant that its player's wallet did not sign for this ledger";
    for (size_t i = 0; i < json_array_size(statements); i++)
        if (!take_statement(&from, json_array_get(statements, i)))
            return "holds a statement that its key did not sign";
    for (size_t i = 0; i < json_array_size(updates); i++)
        if (!take_update(&from, json_array_get(updates, i)))
            return "holds an update that is not base64";
    return NULL;
}

void rt_coverage_free(rt_coverage *coverage)
{
    RT_EACH_INDEXED(room, each, &coverage->rooms)
        free_room(coverage, each);
    free((void *)coverage->rooms.buckets);
    free(coverage->decoded.data);
}
