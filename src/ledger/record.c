#include "ledger/record.h"

#include <stdlib.h>

static int write_piece(const char *piece, size_t size, void *out)
{
    rt_write_bytes(out, piece, size);
    return 0;
}

void rt_write_canonical(rt_writer *out, const json_t *value)
{
    json_dump_callback(value, write_piece, out, JSON_COMPACT | JSON_SORT_KEYS);
}

void rt_record_hash(uint64_t index, const uint8_t previous[RT_HASH_BYTES], rt_bytes event,
                    uint8_t hash[RT_HASH_BYTES])
{
    RT_HASH_PARTS(hash, rt_bytes_of_text("roomtick record 1"), RT_BYTES_OF(index),
                  {previous, RT_HASH_BYTES}, event);
}

void rt_page_hash(const json_t *page, uint8_t hash[RT_HASH_BYTES])
{
    rt_writer text = {0};
    rt_write_canonical(&text, page);
    RT_HASH_PARTS(hash, rt_bytes_of_text("roomtick page 1"), rt_written(&text));
    free(text.data);
}

bool rt_is_event(const json_t *event, const char *kind)
{
    const char *own = json_string_value(json_object_get(event, "kind"));
    return own && strcmp(own, kind) == 0;
}

json_t *rt_base64_json(rt_bytes bytes)
{
    char *text = RT_NEW(char, RT_BASE64_BYTES(bytes.size));
    json_t *value = json_string_nocheck(bytes.size ? rt_to_base64(bytes, text) : "");
    free(text);
    return value;
}

rt_bytes rt_json_bytes(const json_t *value)
{
    return rt_bytes_of_text(json_string_value(value));
}
