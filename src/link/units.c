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
    rt_reader ticket = rt_reader_of(join->ticket);
    uint64_t room = join->ticket.size ? rt_read_u64(&ticket) : join->room;
    return rt_hint_of(room ? room
                           : rt_hash(rt_hash(0, rt_bytes_of_text(join->game)), join->options));
}

void rt_put_join(rt_link *link, const rt_join *join)
{
    rt_writer out = {0};
    rt_write_varint(&out, join->version);
    rt_write_blob(&out, rt_bytes_of_text(join->game));
    rt_write_u64(&out, join->schema_hash);
    rt_write_blob(&out, rt_bytes_of_text(join->name));
    rt_write_blob(&out, join->options);
    rt_write_varint(&out, join->room);
    rt_write_bits(&out, join->spectate, 8);
    rt_write_blob(&out, join->ticket);
    rt_write_varint(&out, join->last_post);
    rt_write_varint(&out, join->turn);
    rt_write_u64(&out, join->nonce);
    rt_write_varint(&out, join->epoch);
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
    return rt_reader_done(&in) && join->options.size <= RT_MAX_OPTIONS_TEXT_BYTES &&
           rt_text_valid_bytes((const char *)join->options.data, join->options.size) ==
               join->options.size;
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

void rt_put_notice(rt_link *link, rt_notice notice)
{
    rt_writer out = {0};
    rt_write_varint(&out, notice.kind);
    rt_write_varint(&out, notice.number);
    put_and_free(link, RT_UNIT_NOTICE, &out);
}

bool rt_read_notice(rt_bytes body, rt_notice *notice)
{
    rt_reader in = rt_reader_of(body);
    notice->kind = rt_read_bounded(&in, UINT32_MAX);
    notice->number = rt_read_varint(&in);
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
