/* What one room's bytes are spent on. It is counted only while the operator asks. */
#include "server/survey.h"

#include "base/text.h"

#include <stdio.h>

typedef struct tally {
    uint64_t bytes, count;
} tally;

typedef struct usage {
    uint64_t began_us;
    tally kinds[RT_USAGE_KINDS];
    tally posts[][2]; /* by tag; down and up */
} usage;

static usage *usage_of(const rt_peer *peer)
{
    return peer->room->snapshot.meter->extra;
}

void rt_start_usage(rt_hosted_room *hosted)
{
    usage *used =
        rt_allocate(1, sizeof *used + rt_post_tags(hosted->room->schema) * sizeof *used->posts);
    used->began_us = hosted->host->now_us;
    rt_meter_destroy(hosted->snapshot.meter);
    hosted->snapshot.meter = rt_meter_create(&hosted->game->encoder.shape);
    hosted->snapshot.meter->extra = used;
}

void rt_add_usage(const rt_peer *peer, rt_usage_kind kind, size_t bytes)
{
    usage_of(peer)->kinds[kind].bytes += bytes;
    usage_of(peer)->kinds[kind].count++;
}

static void add_post(const rt_peer *peer, bool is_up, rt_bytes start, size_t bytes, bool ends)
{
    rt_reader in = rt_reader_of(start);
    uint32_t tag = rt_read_bounded(&in, rt_post_tags(peer->room->room->schema) - 1);
    if (!rt_reader_ok(&in))
        return;
    usage_of(peer)->posts[tag][is_up].bytes += bytes;
    usage_of(peer)->posts[tag][is_up].count += ends;
}

void rt_count_unit(const rt_peer *peer, const rt_unit *unit)
{
    rt_bytes parts = rt_queue_from(&peer->inbox.parts, 0);
    if (unit->kind == RT_UNIT_INPUT)
        rt_add_usage(peer, RT_USAGE_INPUTS, unit->body.size);
    else if (unit->kind == RT_UNIT_LOOSE_POST)
        add_post(peer, true, unit->body, unit->body.size, true);
    else if (unit->kind == RT_UNIT_POST || unit->kind == RT_UNIT_POST_PART)
        add_post(peer, true, parts.size ? parts : unit->body, unit->body.size,
                 unit->kind == RT_UNIT_POST);
}

void rt_count_posts(const rt_peer *peer)
{
    const rt_seat_state *seat = rt_peer_seat(peer);
    const rt_outbox *outbox = &seat->outbox;
    size_t at = outbox->sent_bytes;
    for (uint32_t index = outbox->sent; index < outbox->count; index++) {
        rt_bytes post = rt_queue_blob(&outbox->queue, &at);
        if ((int32_t)(outbox->confirmed + index - peer->released_post) >= 0)
            add_post(peer, false, post, post.size, true);
    }
    for (at = 0; at < rt_queue_size(&seat->unreliable);) {
        rt_bytes post = rt_queue_blob(&seat->unreliable, &at);
        add_post(peer, false, post, post.size, true);
    }
}

typedef struct statement {
    rt_queue *rows;
    uint64_t bits[2]; /* of the rows so far, down and up */
} statement;

static void add_row(statement *out, rt_usage_row row, const char *name, const char *path)
{
    if (row.bits == 0)
        return;
    snprintf(row.name, sizeof row.name, "%s%s%s", name, *path ? "." : "", path);
    out->bits[row.is_up] += row.bits;
    rt_queue_push(out->rows, RT_BYTES_OF(row));
}

/* What `whole` has beyond the rows so far. */
static rt_usage_row rest_of(const statement *out, tally whole, bool is_up)
{
    uint64_t bits = whole.bytes * 8;
    return (rt_usage_row){bits - RT_MIN(bits, out->bits[is_up]), whole.count, is_up,
                          .kind = "overhead"};
}

static void add_table(statement *out, const rt_snapshot *snapshot, const rt_table_shape *table)
{
    uint64_t framing = 0;
    for (uint32_t index = table->first_layer; index < table->first_layer + table->layer_count;
         index++) {
        const rt_layer *layer = &snapshot->encoder->shape.layers.items[index];
        framing += rt_meter_bits(snapshot->meter, index, layer->leaf_count);
        for (uint32_t leaf = 0; leaf < layer->leaf_count; leaf++) {
            uint64_t bits = rt_meter_bits(snapshot->meter, index, leaf);
            add_row(out, (rt_usage_row){bits, .kind = "field"}, table->record->name,
                    layer->leaves[leaf].path);
            framing -= bits;
        }
    }
    add_row(out, (rt_usage_row){framing, .kind = "index"}, table->record->name, "");
}

static void add_posts(statement *out, const rt_schema *schema, const usage *used, bool is_up)
{
    for (uint32_t tag = 0; tag < rt_post_tags(schema); tag++) {
        const tally *posts = &used->posts[tag][is_up];
        const rt_type *record = rt_post_record(schema, tag);
        add_row(out, (rt_usage_row){posts->bytes * 8, posts->count, is_up, .kind = "message"},
                record  ? record->name
                : is_up ? "owners' writes"
                        : "refusals and receipts",
                "");
    }
}

uint64_t rt_stop_usage(rt_hosted_room *hosted, rt_queue *rows)
{
    rt_snapshot *snapshot = &hosted->snapshot;
    if (!snapshot->meter)
        return RT_SURVEY_FAILED;
    const usage *used = snapshot->meter->extra;
    const tally *inputs = &used->kinds[RT_USAGE_INPUTS];
    const tally *corrections = &used->kinds[RT_USAGE_CORRECTIONS];
    statement out = {.rows = rows};
    for (uint32_t type = 0; type < snapshot->encoder->shape.table_count; type++)
        add_table(&out, snapshot, &snapshot->encoder->shape.tables[type]);
    add_row(&out, rest_of(&out, used->kinds[RT_USAGE_FRAMES], false), "frames", "");
    add_row(&out, (rt_usage_row){corrections->bytes * 8, corrections->count, .kind = "prediction"},
            "corrections", "");
    add_row(&out, (rt_usage_row){inputs->bytes * 8, inputs->count, true, .kind = "input"}, "Input",
            "");
    for (int is_up = 0; is_up <= 1; is_up++) {
        add_posts(&out, hosted->room->schema, used, is_up);
        add_row(&out,
                rest_of(&out, used->kinds[is_up ? RT_USAGE_WIRE_UP : RT_USAGE_WIRE_DOWN], is_up),
                "packets", "");
    }
    uint64_t elapsed_us = hosted->host->now_us - used->began_us;
    rt_meter_destroy(snapshot->meter);
    snapshot->meter = NULL;
    return elapsed_us;
}
