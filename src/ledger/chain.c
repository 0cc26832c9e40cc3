#include "ledger/chain.h"

#include "base/text.h"
#include "ledger/record.h"
#include "ledger/statement.h"

#include <float.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

/* A seat's entries, until one says whose they are. */
typedef RT_ARRAY(rt_entry) entries;

typedef struct drafting {
    rt_notary *notary;
    const char *game;
    uint64_t room, unix_ms;
    rt_drafts *drafts;
    rt_reader in;
    char player[RT_MAX_PLAYER_BYTES + 1];
} drafting;

static void add_draft(drafting *making, const char *kind, const rt_entry *entry, json_t *event)
{
    json_object_set_new(event, "kind", json_string(kind));
    json_object_set_new(event, "game", json_string(making->game));
    json_object_set_new(event, "room", json_integer((json_int_t)making->room));
    json_object_set_new(event, "tick", json_integer(entry->tick));
    json_object_set_new(event, "time_ms", json_integer((json_int_t)making->unix_ms));
    if (entry->seat != RT_NO_SEAT)
        json_object_set_new(event, "seat", json_integer(entry->seat));
    if (*making->player)
        json_object_set_new(event, "player", json_string(making->player));
    rt_draft draft = {0};
    RT_SET_TEXT(draft.player, making->player);
    rt_write_canonical(&draft.event, event);
    json_decref(event);
    RT_APPEND(*making->drafts) = draft;
}

static void append_member(json_t *object, const char *name, json_t *item)
{
    if (!json_object_get(object, name))
        json_object_set_new(object, name, json_array());
    json_array_append_new(json_object_get(object, name), item);
}

/* ---- Values ---- */

static json_t *read_string(rt_reader *in)
{
    rt_bytes text = rt_read_blob(in);
    bool is_text =
        rt_reader_require(in, rt_text_valid_bytes((const char *)text.data, text.size) == text.size);
    return is_text && text.size ? json_stringn((const char *)text.data, text.size)
                                : json_string("");
}

/* A float is a string, as JSON's writers do not agree on how to spell a fraction. */
static json_t *read_value(rt_reader *in)
{
    rt_kind kind = (rt_kind)rt_read_bounded(in, RT_KIND_TEXT);
    if (kind == RT_KIND_TEXT || kind == RT_KIND_ENUM)
        return read_string(in);
    uint32_t bits = (uint32_t)rt_read_bits(in, 32);
    if (kind == RT_KIND_BOOL)
        return json_boolean(bits);
    if (kind == RT_KIND_INT)
        return json_integer((int32_t)bits);
    if (kind == RT_KIND_REF)
        return json_integer(bits);
    float number;
    memcpy(&number, &bits, sizeof number);
    return json_sprintf("%.*g", FLT_DECIMAL_DIG, (double)number);
}

static json_t *read_fields(drafting *making, rt_reader *in)
{
    json_t *fields = json_object();
    while (rt_bits_left(in) > 0) {
        json_t *path = read_string(in);
        json_object_set_new(fields, json_string_value(path), read_value(in));
        json_decref(path);
    }
    rt_reader_require(&making->in, rt_reader_ok(in));
    return fields;
}

/* ---- A seat's records ---- */

static void add_entity(drafting *making, const rt_entry *entry, json_t *event)
{
    rt_reader in = rt_reader_of(entry->body);
    json_int_t id = rt_read_bounded(&in, UINT32_MAX);
    json_t *type = read_string(&in);
    append_member(event, "entities",
                  json_pack("{sI sI so so}", "id", id, "tick", (json_int_t)entry->tick, "type",
                            type, "fields", read_fields(making, &in)));
}

static void add_unwritten(const rt_entry *entry, json_t *event)
{
    json_int_t update = (json_int_t)json_array_size(json_object_get(event, "updates")) - 1;
    for (rt_reader in = rt_reader_of(entry->body); rt_bits_left(&in) > 0;)
        append_member(event, "unwritten",
                      json_pack("{sI sI}", "update", update, "id",
                                (json_int_t)rt_read_bounded(&in, UINT32_MAX)));
}

static bool add_grant(const drafting *making, rt_reader *in, json_t *event)
{
    rt_bytes signature = rt_read_blob(in);
    rt_bytes text = rt_read_rest(in);
    rt_grant grant;
    if (!rt_grant_holds(text, signature, making->player, making->notary->ledger.public_key, &grant))
        return false;
    append_member(event, "grants",
                  json_pack("{ss% ss%}", "message", text.data, text.size, "signature",
                            signature.data, signature.size));
    return true;
}

static bool add_statement(const drafting *making, rt_reader *in, json_t *event)
{
    rt_statement_head head;
    rt_read_bytes(in, &head, sizeof head);
    rt_bytes mentions = rt_read_rest(in);
    uint8_t voucher[RT_VOUCHER_BYTES];
    rt_vouch(making->notary, making->player, head.key, voucher);
    if (!rt_reader_ok(in) || sodium_memcmp(voucher, head.voucher, sizeof voucher) != 0 ||
        !rt_statement_holds(&head, making->room, mentions))
        return false;
    append_member(event, "statements",
                  json_pack("{so so so so}", "key", rt_base64_json(RT_BYTES_OF(head.key)),
                            "previous", rt_base64_json(RT_BYTES_OF(head.previous)), "mentions",
                            rt_base64_json(mentions), "signature",
                            rt_base64_json(RT_BYTES_OF(head.signature))));
    return true;
}

static void add_signed(const drafting *making, const rt_entry *entry, json_t *event)
{
    rt_reader in = rt_reader_of(entry->body);
    uint64_t says = rt_read_bits(&in, 8);
    bool holds = says == RT_SAYS_GRANT
                     ? add_grant(making, &in, event)
                     : says == RT_SAYS_UPDATES && add_statement(making, &in, event);
    making->notary->counts[holds ? RT_COUNT_STATEMENTS : RT_COUNT_REFUSED_STATEMENTS]++;
}

static void draft_score(drafting *making, const rt_entry *entry)
{
    rt_reader in = rt_reader_of(entry->body);
    json_int_t score = (json_int_t)rt_read_u64(&in);
    json_t *board = read_string(&in);
    rt_reader_require(&making->in, rt_reader_done(&in));
    add_draft(making, "score", entry, json_pack("{sI so}", "score", score, "board", board));
}

/* Each record costs a signature, so one holds all the seat's entries of its kind. Its tick is that
 * of the last. */
static void draft_together(drafting *making, const entries *own, const char *name,
                           rt_entry_kind first_kind, rt_entry_kind last_kind)
{
    json_t *event = json_object();
    const rt_entry *last = NULL;
    for (uint32_t i = 0; i < own->count; i++) {
        const rt_entry *entry = &own->items[i];
        if (entry->kind < first_kind || entry->kind > last_kind)
            continue;
        last = entry;
        if (entry->kind == RT_ENTRY_UPDATE) {
            append_member(event, "ticks", json_integer(entry->tick));
            append_member(event, "updates", rt_base64_json(entry->body));
        } else if (entry->kind == RT_ENTRY_UNWRITTEN) {
            add_unwritten(entry, event);
        } else if (entry->kind == RT_ENTRY_STATEMENT) {
            add_signed(making, entry, event);
        } else {
            add_entity(making, entry, event);
        }
    }
    if (last && json_object_size(event) > 0)
        add_draft(making, name, last, event);
    else
        json_decref(event);
}

static void draft_seat(drafting *making, entries *own, rt_bytes player)
{
    if (!rt_reader_require(&making->in, player.size <= RT_MAX_PLAYER_BYTES &&
                                            rt_text_valid_bytes((const char *)player.data,
                                                                player.size) == player.size))
        return;
    snprintf(making->player, sizeof making->player, "%.*s", (int)player.size, player.data);
    draft_together(making, own, "spawn", RT_ENTRY_SPAWN, RT_ENTRY_SPAWN);
    draft_together(making, own, "updates", RT_ENTRY_UPDATE, RT_ENTRY_STATEMENT);
    draft_together(making, own, "state", RT_ENTRY_STATE, RT_ENTRY_STATE);
    for (uint32_t i = 0; i < own->count; i++)
        if (own->items[i].kind == RT_ENTRY_SCORE)
            draft_score(making, &own->items[i]);
    own->count = 0;
    *making->player = '\0';
}

/* ---- The room's records ---- */

static void draft_room(drafting *making, const rt_entry *entry)
{
    static const char *const names[RT_ENTRY_KINDS] = {[RT_ENTRY_RULES] = "rules",
                                                      [RT_ENTRY_ROLLBACK] = "rollback",
                                                      [RT_ENTRY_GAP] = "gap",
                                                      [RT_ENTRY_CLOSE] = "close"};
    rt_reader in = rt_reader_of(entry->body);
    json_t *event = json_object();
    if (entry->kind == RT_ENTRY_RULES) {
        json_object_set_new(event, "schema", read_string(&in));
        json_object_set_new(event, "options", read_fields(making, &in));
    } else if (entry->kind == RT_ENTRY_GAP) {
        json_object_set_new(event, "lost", json_integer(rt_read_bounded(&in, UINT32_MAX)));
    }
    add_draft(making, names[entry->kind], entry, event);
}

bool rt_draft_batch(rt_notary *notary, const char *game, uint64_t room, rt_bytes batch,
                    uint64_t unix_ms, rt_drafts *drafts)
{
    rt_drafts_free(drafts);
    drafting making = {notary, game, room, unix_ms, drafts, .in = rt_reader_of(batch)};
    RT_ARRAY(entries) by_seat = {0};
    for (rt_entry entry; rt_read_entry(&making.in, &entry);) {
        uint32_t place = (uint32_t)(entry.seat + 1);
        while (by_seat.count <= place)
            RT_APPEND(by_seat) = (entries){0};
        if (entry.kind < RT_ENTRY_PLAYER)
            RT_APPEND(by_seat.items[place]) = entry;
        else if (entry.kind == RT_ENTRY_PLAYER)
            draft_seat(&making, &by_seat.items[place], entry.body);
        else
            draft_room(&making, &entry);
    }
    for (uint32_t i = 0; i < by_seat.count; i++) {
        rt_reader_require(&making.in, by_seat.items[i].count == 0);
        free(by_seat.items[i].items);
    }
    free(by_seat.items);
    return rt_reader_ok(&making.in);
}

void rt_drafts_free(rt_drafts *drafts)
{
    for (uint32_t i = 0; i < drafts->count; i++)
        free(drafts->items[i].event.data);
    free(drafts->items);
    *drafts = (rt_drafts){0};
}

void rt_seal_draft(const rt_notary *notary, const rt_draft *draft, rt_chain_head *head,
                   rt_writer *record)
{
    char text[512], texts[4][RT_BASE64_BYTES(RT_SIGNATURE_BYTES)];
    uint8_t signature[RT_SIGNATURE_BYTES];
    rt_bytes event = rt_written(&draft->event);
    size_t start = rt_written(record).size;
    rt_to_base64(RT_BYTES_OF(head->hash), texts[0]);
    rt_record_hash(++head->index, head->hash, event, head->hash);
    rt_sign_hash(&notary->ledger, head->hash, signature);
    int size =
        snprintf(text, sizeof text, "{\"index\":%llu,\"event\":", (unsigned long long)head->index);
    rt_write_bytes(record, text, (size_t)size);
    rt_write_bytes(record, event.data, event.size);
    size = snprintf(text, sizeof text,
                    ",\"version\":%d,\"previous\":\"%s\",\"hash\":\"%s\",\"key\":\"%s\","
                    "\"signature\":\"%s\"}",
                    RT_LEDGER_VERSION, texts[0], rt_to_base64(RT_BYTES_OF(head->hash), texts[1]),
                    rt_to_base64(RT_BYTES_OF(notary->ledger.public_key), texts[2]),
                    rt_to_base64(RT_BYTES_OF(signature), texts[3]));
    rt_write_bytes(record, text, (size_t)size);
    head->bytes += rt_written(record).size - start;
}
