/* The ledger as JSON: what is hashed of a record and of a page. docs/ledger.md has the fields. */
#ifndef RT_LEDGER_RECORD_H
#define RT_LEDGER_RECORD_H

#include "ledger/signing.h"

#include <jansson.h>

enum { RT_LEDGER_VERSION = 1 };

/* Appends it without blanks, and with its keys sorted. */
void rt_write_canonical(rt_writer *out, const json_t *value);

/* `event` is canonical. */
void rt_record_hash(uint64_t index, const uint8_t previous[RT_HASH_BYTES], rt_bytes event,
                    uint8_t hash[RT_HASH_BYTES]);
/* Of a page that has neither its `events` nor its `signature`. */
void rt_page_hash(const json_t *page, uint8_t hash[RT_HASH_BYTES]);

bool rt_is_event(const json_t *event, const char *kind);

json_t *rt_base64_json(rt_bytes bytes);
/* A string's bytes; none for anything else. */
rt_bytes rt_json_bytes(const json_t *value);
/* False unless the member is base64 of just so many bytes. */
#define RT_READ_MEMBER(object, name, array) \
    rt_from_base64(rt_json_bytes(json_object_get((object), (name))), (array), sizeof(array))

#endif
