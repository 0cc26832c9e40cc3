#include "link/units.h"

#include "base/random.h"
#include "base/text.h"

#include <stdlib.h>

static void put_and_free(rt_link *link, rt_unit_kind kind, rt_writer *body)
{
    rt_link_put(link, kind, rt_written(body));
    free(body->data);
}

uint32_t rt_join_hint(const rt_join *join)
{
    /* A room's code is a secret, and is the low half of its id. */
    if (join->texts[RT_JOIN_CODE].size > 0)
        return 0;
    rt_reader ticket = rt_reader_of(join->ticket);
    uint64_t room = join->ticket.size ? rt_read_u64(&ticket) : join->room;
    return rt_hint_of(room ? room >> 32
                           : rt_hash(rt_hash(0, rt_bytes_of_text(join->game)), join->options));
}

static bool is_text(rt_bytes bytes, size_t most)
{
    return bytes.size <= most &&
           rt_text_valid_bytes((const char *)bytes.data, bytes.size) == bytes.size;
}

bool rt_join_texts_fit(const rt_join *join)
{
    bool fit = is_text(join->options, RT_MAX_OPTIONS_TEXT_BYTES);
    for (int i = 0; i < RT_JOIN_TEXT_COUNT; i++)
        fit &= is_text(join->texts[i],
                       i == RT_JOIN_TOKEN ? RT_MAX_TOKEN_BYTES : RT_MAX_JOIN_TEXT_BYTES);
    return fit;
}

const char *rt_content_in(const rt_schema *schema, const void *options)
{
    const rt_field *field = rt_find_field(schema->options, "content");
    bool is_hash =
        field && field->type->kind == RT_KIND_TEXT && field->audience == RT_AUDIENCE_SERVER;
    return is_hash ? rt_at(options, field->offset) : "";
}

void rt_write_join(rt_writer *out, const rt_join *join)
{
    rt_write_varint(out, join->version);
    rt_write_blob(out, rt_bytes_of_text(join->game));
    rt_write_u64(out, join->schema_hash);
    rt_write_blob(out, rt_bytes_of_text(join->name));
    rt_write_blob(out, join->options);
    rt_write_varint(out, join->room);
    rt_write_bits(out, join->spectate, 8);
    rt_write_blob(out, join->ticket);
    rt_write_varint(out, join->last_post);
    rt_write_varint(out, join->turn);
    rt_write_u64(out, join->nonce);
    rt_write_varint(out, join->epoch);
    if (join->ticket.size == 0) {
        rt_write_varint(out, join->how);
        bool has_region = join->texts[RT_JOIN_REGION].size > 0;
        rt_write_varint(out, join->is_private + 2U * join->is_tool + 4U * has_region);
        rt_write_varint(out, join->party_size);
        for (int i = 0; i < RT_JOIN_REGION + has_region; i++)
            rt_write_blob(out, join->texts[i]);
    }
}

void rt_put_join(rt_link *link, const rt_join *join)
{
    rt_writer out = {0};
    rt_write_join(&out, join);
    put_and_free(link, RT_UNIT_JOIN, &out);
}

bool rt_read_join(rt_bytes body, rt_join *join)
{
    rt_reader in = rt_reader_of(body);
    *join = (rt_join){.version = rt_read_bounded(&in, UINT32_MAX)};
    if (join->version != RT_PROTOCOL_VERSION)
        return rt_reader_ok(&in);
    rt_read_text(&in, join->game, sizeof join->game);
    join->schema_hash = rt_read_u64(&in);
    rt_read_text(&in, join->name, sizeof join->name);
    join->options = rt_read_blob(&in);
    join->room = rt_read_varint(&in);
    join->spectate = rt_read_bounded(&in, 1);
    join->ticket = rt_read_blob(&in);
    join->last_post = rt_read_bounded(&in, UINT32_MAX);
    join->turn = rt_read_bounded(&in, UINT32_MAX);
    join->nonce = rt_read_u64(&in);
    join->epoch = rt_read_bounded(&in, UINT32_MAX);
    if (join->ticket.size == 0) {
        join->how = rt_read_bounded(&in, RT_WATCH_ROOMS);
        uint32_t flags = rt_read_bounded(&in, 7);
        join->is_private = flags & 1;
        join->is_tool = flags & 2;
        join->party_size = rt_read_bounded(&in, RT_MAX_SEATS);
        for (uint32_t i = 0; i < RT_JOIN_TEXT_COUNT; i++)
            join->texts[i] =
                i < RT_JOIN_REGION + flags / 4 ? rt_read_blob(&in) : rt_bytes_of_text("");
    }
    return rt_reader_done(&in) && rt_join_texts_fit(join);
}

void rt_put_seated(rt_link *link, const rt_seated *seated)
{
    rt_writer out = {0};
    rt_write_varint(&out, seated->room);
    rt_write_varint(&out, (uint32_t)seated->seat);
    rt_write_bytes(&out, seated->ticket, sizeof seated->ticket);
    rt_write_varint(&out, seated->turn);
    rt_write_varint(&out, seated->server_has);
    rt_write_varint(&out, seated->server_goes_on);
    rt_write_varint(&out, seated->hold_ms);
    rt_write_varint(&out, seated->route);
    rt_write_varint(&out, seated->epoch);
    rt_write_u64(&out, seated->code);
    rt_write_blob(&out, seated->room_code);
    rt_write_blob(&out, seated->player);
    rt_write_blob(&out, seated->token);
    rt_write_blob(&out, seated->schema);
    rt_write_bytes(&out, seated->options.data, seated->options.size);
    put_and_free(link, RT_UNIT_SEATED, &out);
}

bool rt_read_seated(rt_bytes body, rt_seated *seated)
{
    rt_reader in = rt_reader_of(body);
    seated->room = rt_read_varint(&in);
    seated->seat = (rt_seat)rt_read_bounded(&in, 2 * RT_MAX_SEATS);
    rt_read_bytes(&in, seated->ticket, sizeof seated->ticket);
    seated->turn = rt_read_bounded(&in, UINT32_MAX);
    seated->server_has = rt_read_bounded(&in, UINT32_MAX);
    seated->server_goes_on = rt_read_bounded(&in, UINT32_MAX);
    seated->hold_ms = rt_read_bounded(&in, UINT32_MAX);
    seated->route = rt_read_bounded(&in, RT_ROUTES - 1);
    seated->epoch = rt_read_bounded(&in, UINT32_MAX);
    seated->code = rt_read_u64(&in);
    seated->room_code = rt_read_blob(&in);
    seated->player = rt_read_blob(&in);
    seated->token = rt_read_blob(&in);
    seated->schema = rt_read_blob(&in);
    seated->options = rt_read_rest(&in);
    return rt_reader_ok(&in);
}

void rt_put_close(rt_link *link, rt_reason reason, const char *detail)
{
    char text[RT_MAX_DETAIL_BYTES + 1];
    RT_SET_TEXT(text, detail);
    rt_writer out = {0};
    rt_write_varint(&out, reason);
    rt_write_blob(&out, rt_bytes_of_text(text));
    put_and_free(link, RT_UNIT_CLOSE, &out);
}

bool rt_read_close(rt_bytes body, rt_reason *reason, char detail[RT_MAX_DETAIL_BYTES + 1])
{
    rt_reader in = rt_reader_of(body);
    *reason = (rt_reason)rt_read_bounded(&in, 255);
    rt_read_text(&in, detail, RT_MAX_DETAIL_BYTES + 1);
    return rt_reader_done(&in);
}

void rt_write_notice(rt_writer *out, rt_notice notice)
{
    rt_write_varint(out, notice.kind);
    rt_write_varint(out, notice.number);
    rt_write_bytes(out, notice.bytes.data, notice.bytes.size);
}

void rt_write_room_info(rt_writer *out, const rt_room_info *info)
{
    const uint32_t numbers[] = {info->players, info->bots, info->spectators, info->seats,
                                info->is_open + 2U * info->has_password};
    for (size_t i = 0; i < RT_LENGTH(numbers); i++)
        rt_write_varint(out, numbers[i]);
    rt_write_bytes(out, info->json, strlen(info->json));
}

bool rt_read_room_info(rt_bytes bytes, rt_room_info *info)
{
    rt_reader in = rt_reader_of(bytes);
    uint32_t numbers[5];
    for (size_t i = 0; i < RT_LENGTH(numbers); i++)
        numbers[i] = rt_read_bounded(&in, UINT32_MAX);
    rt_bytes json = rt_read_rest(&in);
    *info = (rt_room_info){info->id,       numbers[0],
                           numbers[1],     numbers[2],
                           numbers[3],     numbers[4] & 1,
                           numbers[4] & 2, json.size ? rt_duplicate(json.data, json.size) : NULL};
    return json.size > 0;
}

void rt_put_notice(rt_link *link, rt_notice notice)
{
    rt_writer out = {0};
    rt_write_notice(&out, notice);
    put_and_free(link, RT_UNIT_NOTICE, &out);
}

bool rt_read_notice(rt_bytes body, rt_notice *notice)
{
    rt_reader in = rt_reader_of(body);
    notice->kind = rt_read_bounded(&in, UINT32_MAX);
    notice->number = rt_read_varint(&in);
    notice->bytes = rt_read_rest(&in);
    return rt_reader_ok(&in);
}

void rt_write_predicted(rt_writer *out, const rt_type *record, const void *entity)
{
    for (const rt_leaf *leaf = record->leaves; leaf < record->leaves + record->leaf_count; leaf++)
        if (leaf->predicted)
            rt_value_write(out, leaf->type, rt_at(entity, leaf->offset), RT_EXACT);
}

void rt_read_predicted(rt_reader *in, const rt_type *record, void *entity)
{
    for (const rt_leaf *leaf = record->leaves; leaf < record->leaves + record->leaf_count; leaf++)
        if (leaf->predicted) {
            rt_value_read(in, leaf->type, rt_at(entity, leaf->offset), RT_EXACT);
            rt_value_mend(leaf->type, rt_at(entity, leaf->offset));
        }
}

uint32_t rt_predicted_hash(rt_writer *scratch, const rt_type *record, const void *entity)
{
    scratch->bits = 0;
    rt_write_predicted(scratch, record, entity);
    return (uint32_t)rt_hash(((const rt_entity *)entity)->id, rt_written(scratch));
}
