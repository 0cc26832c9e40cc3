#include "dialects/dimension_packet.h"

#include "base/text.h"
#include "schema/value.h"

/* In the order that they lie in a packet. */
enum { ID = 1, VECTORS = 2, KIND = 4, OTHER_TIME = 8, TAIL = 16 };

static unsigned parts_of(uint8_t type)
{
    static const uint8_t parts[RT_DIMENSION_FIRST_CUSTOM] = {
        [RT_DIMENSION_PING] = OTHER_TIME,
        [RT_DIMENSION_CREATE] = ID | VECTORS | TAIL,
        [RT_DIMENSION_DESTROY] = ID,
        [RT_DIMENSION_MOVE] = ID | VECTORS,
        [RT_DIMENSION_UPDATE] = ID | TAIL,
        [RT_DIMENSION_EVENT] = KIND | TAIL,
        [RT_DIMENSION_VALIDATION] = KIND | OTHER_TIME,
    };
    return type < RT_DIMENSION_FIRST_CUSTOM ? parts[type] : TAIL;
}

static float read_float(rt_reader *in)
{
    float value = 0;
    rt_read_bytes(in, &value, sizeof value);
    return value;
}

bool rt_dimension_read(rt_bytes bytes, rt_dimension_packet *packet)
{
    *packet = (rt_dimension_packet){0};
    rt_reader in = rt_reader_of(bytes);
    size_t size = rt_read_bits(&in, 32);
    if (bytes.size > RT_MAX_DIMENSION_BYTES || size < RT_DIMENSION_HEADER_BYTES ||
        size > bytes.size)
        return false;
    in.size = size;
    packet->type = (uint8_t)rt_read_bits(&in, 8);
    packet->stamp_ms = rt_read_u64(&in);
    rt_read_bits(&in, 16); /* no receiver uses the payload's size, so a sender may get it wrong */
    unsigned parts = parts_of(packet->type);
    if (parts & ID)
        packet->id = (uint32_t)rt_read_bits(&in, 32);
    if (parts & VECTORS) {
        packet->x = read_float(&in);
        packet->y = read_float(&in);
        packet->dx = read_float(&in);
        packet->dy = read_float(&in);
    }
    if (parts & KIND)
        packet->kind = (uint8_t)rt_read_bits(&in, 8);
    if (parts & OTHER_TIME)
        packet->other_ms = rt_read_u64(&in);
    if (parts & TAIL)
        packet->tail = rt_read_rest(&in);
    return rt_reader_done(&in) && packet->type <= RT_DIMENSION_LAST_CUSTOM;
}

rt_bytes rt_dimension_write(rt_writer *out, const rt_dimension_packet *packet)
{
    out->bits = 0;
    rt_write_bits(out, 0, 32);
    rt_write_bits(out, packet->type, 8);
    rt_write_u64(out, packet->stamp_ms);
    rt_write_bits(out, 0, 16);
    unsigned parts = parts_of(packet->type);
    if (parts & ID)
        rt_write_bits(out, packet->id, 32);
    if (parts & VECTORS) {
        float vectors[] = {packet->x, packet->y, packet->dx, packet->dy};
        rt_write_bytes(out, vectors, sizeof vectors);
    }
    if (parts & KIND)
        rt_write_bits(out, packet->kind, 8);
    if (parts & OTHER_TIME)
        rt_write_u64(out, packet->other_ms);
    if (parts & TAIL && packet->tail.size > 0)
        rt_write_bytes(out, packet->tail.data,
                       RT_MIN(packet->tail.size, RT_MAX_DIMENSION_BYTES - out->bits / 8));
    uint32_t size = (uint32_t)(out->bits / 8);
    uint16_t payload_size = (uint16_t)(size - RT_DIMENSION_HEADER_BYTES);
    memcpy(out->data, &size, sizeof size);
    memcpy(out->data + RT_DIMENSION_HEADER_BYTES - 2, &payload_size, sizeof payload_size);
    return rt_written(out);
}

static bool is_whole(const rt_type *type)
{
    return type->kind <= RT_KIND_ENUM;
}

static unsigned scalar_bits(const rt_type *type)
{
    if (type->kind == RT_KIND_BOOL)
        return 8;
    for (unsigned bits = 8; is_whole(type) && bits < 32; bits *= 2) {
        double values = 1 << bits;
        if (type->low < 0 ? type->low >= -values / 2 && type->high < values / 2
                          : type->low + type->highest < values)
            return bits;
    }
    return 32;
}

static const char *obstacle_in(const rt_message_type *message)
{
    if (message->number < RT_DIMENSION_FIRST_CUSTOM || message->number > RT_DIMENSION_LAST_CUSTOM)
        return "give it a number from 10 to 254";
    if (message->reply)
        return "it has no requests, so declare two messages";
    const rt_type *record = message->record;
    size_t size = RT_DIMENSION_HEADER_BYTES;
    for (uint32_t i = 0; i < record->leaf_count; i++) {
        const rt_type *type = record->leaves[i].type;
        if (type->kind == RT_KIND_LIST || type->kind == RT_KIND_MAP)
            return "it has no lists or maps, so use `bytes`";
        if (!rt_is_scalar(type) && i + 1 < record->leaf_count)
            return "only the last field can be text or bytes";
        size += rt_is_scalar(type) ? scalar_bits(type) / 8 : type->capacity;
    }
    return size > RT_MAX_DIMENSION_BYTES ? "its fields may take at most 1,009 bytes" : NULL;
}

rt_result rt_dimension_check_schema(const rt_schema *schema, rt_error *error)
{
    for (uint32_t i = 0; i < schema->messages.count; i++) {
        const rt_message_type *message = &schema->messages.items[i];
        const char *obstacle = message->number < 0 ? NULL : obstacle_in(message);
        if (obstacle)
            return rt_fail(error, RT_ERROR_INVALID, "the Dimension protocol cannot carry `%s`: %s",
                           message->record->name, obstacle);
    }
    return RT_OK;
}

static void read_tail(rt_reader *in, const rt_type *type, void *value)
{
    rt_bytes tail = rt_read_rest(in);
    bool is_text = type->kind == RT_KIND_TEXT;
    if (!rt_reader_require(in, tail.size <= type->capacity) || tail.size == 0)
        tail = rt_bytes_of_text("");
    memcpy(is_text ? value : rt_item(type, value, 0), tail.data, tail.size);
    if (is_text) {
        ((char *)value)[tail.size] = '\0';
        rt_reader_require(in, rt_text_valid_bytes(value, tail.size) == tail.size);
    } else {
        *(uint32_t *)value = (uint32_t)tail.size;
    }
}

static void read_scalar(rt_reader *in, const rt_type *type, void *value)
{
    if (!is_whole(type)) {
        rt_read_bytes(in, value, sizeof(float));
        return;
    }
    unsigned bits = scalar_bits(type);
    int64_t number = (int64_t)rt_read_bits(in, bits);
    if (type->low < 0 && number >> (bits - 1))
        number -= (int64_t)1 << bits;
    int64_t code = number - (int64_t)type->low;
    if (rt_reader_require(in, code >= 0 && code <= type->highest))
        rt_scalar_set_code(type, value, (uint32_t)code);
}

bool rt_dimension_read_fields(rt_bytes payload, const rt_type *record, void *message)
{
    rt_reader in = rt_reader_of(payload);
    rt_value_reset(record, message);
    for (const rt_leaf *leaf = record->leaves; leaf && leaf < record->leaves + record->leaf_count;
         leaf++)
        (rt_is_scalar(leaf->type) ? read_scalar : read_tail)(&in, leaf->type,
                                                             rt_at(message, leaf->offset));
    return rt_reader_done(&in) && !rt_record_mend(record, message);
}

rt_bytes rt_dimension_write_fields(rt_writer *out, const rt_type *record, const void *message)
{
    out->bits = 0;
    for (uint32_t i = 0; i < record->leaf_count; i++) {
        const rt_type *type = record->leaves[i].type;
        const void *value = rt_at(message, record->leaves[i].offset);
        if (rt_is_scalar(type))
            rt_write_bytes(out, value, scalar_bits(type) / 8);
        else if (type->kind == RT_KIND_TEXT)
            rt_write_bytes(out, value, strlen(value));
        else
            rt_write_bytes(out, rt_item(type, value, 0), rt_item_count(type, value));
    }
    return rt_written(out);
}
