#include "ledger/audit.h"

#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

enum { RECORD_MEMBERS = 7 };

typedef struct auditor {
    const rt_audit_desc *desc;
    rt_audit *audit;
    rt_error *error;
    rt_coverage coverage;
    rt_writer canonical;
    RT_ARRAY(uint64_t) unpaged; /* the indexes since the last page's end */
    uint64_t pages, cursor;
    bool has_key, starts_late, has_more;
} auditor;

/* Each check gives false once it has found a fault. */
__attribute__((format(printf, 3, 4))) static bool fault(auditor *self, uint64_t index,
                                                        const char *format, ...)
{
    char line[sizeof(rt_error)];
    va_list arguments;
    va_start(arguments, format);
    rt_format_line(line, sizeof line, format, arguments);
    va_end(arguments);
    self->audit->faulty_index = index;
    if (index)
        rt_fail(self->error, RT_ERROR_INVALID, "record %" PRIu64 " %s", index, line);
    else
        rt_fail(self->error, RT_ERROR_INVALID, "%s", line);
    return false;
}

static uint64_t number_at(const json_t *object, const char *name)
{
    json_int_t number = json_integer_value(json_object_get(object, name));
    return number > 0 ? (uint64_t)number : 0;
}

static bool is_trusted(auditor *self, const uint8_t key[RT_PUBLIC_KEY_BYTES])
{
    if (!self->has_key)
        memcpy(self->audit->key, key, RT_PUBLIC_KEY_BYTES);
    self->has_key = true;
    for (uint32_t i = 0; i < self->desc->key_count; i++)
        if (memcmp(self->desc->keys[i], key, RT_PUBLIC_KEY_BYTES) == 0)
            return true;
    return !self->desc->key_count && memcmp(self->audit->key, key, RT_PUBLIC_KEY_BYTES) == 0;
}

/* ---- Records ---- */

typedef struct record {
    uint64_t index;
    const json_t *event;
    uint8_t previous[RT_HASH_BYTES], hash[RT_HASH_BYTES];
    uint8_t key[RT_PUBLIC_KEY_BYTES], signature[RT_SIGNATURE_BYTES];
} record;

static bool is_next(const auditor *self, const record *read)
{
    return memcmp(read->previous, self->audit->last_hash, sizeof read->previous) == 0;
}

static bool check_signed(auditor *self, const json_t *given, record *read)
{
    *read = (record){number_at(given, "index"), .event = json_object_get(given, "event")};
    bool has_previous = RT_READ_MEMBER(given, "previous", read->previous);
    /* It may be the index that was changed. */
    uint64_t index = (has_previous && is_next(self, read)) || !read->index
                         ? self->audit->last_index + 1
                         : read->index;
    if (number_at(given, "version") > RT_LEDGER_VERSION)
        return fault(self, index, "was changed, or is from a newer Roomtick");
    uint8_t hash[RT_HASH_BYTES];
    self->canonical.bits = 0;
    rt_write_canonical(&self->canonical, read->event);
    rt_record_hash(read->index, read->previous, rt_written(&self->canonical), hash);
    if (!has_previous || !RT_READ_MEMBER(given, "hash", read->hash) ||
        !RT_READ_MEMBER(given, "key", read->key) ||
        !RT_READ_MEMBER(given, "signature", read->signature) ||
        number_at(given, "version") != RT_LEDGER_VERSION ||
        json_object_size(given) != RECORD_MEMBERS)
        return fault(self, index, "was changed: it does not have a record's fields");
    if (memcmp(hash, read->hash, sizeof hash) != 0)
        return fault(self, index, "was changed: its hash is not that of its contents");
    if (!rt_has_signed(read->key, hash, read->signature))
        return fault(self, index, "was changed: its signature is wrong");
    return is_trusted(self, read->key) || fault(self, index, "is signed by another key");
}

static bool check_record(auditor *self, const json_t *given)
{
    rt_audit *audit = self->audit;
    record read;
    if (!check_signed(self, given, &read))
        return false;
    if (read.index == audit->last_index)
        return fault(self, read.index, "is there twice");
    if (read.index < audit->last_index)
        return fault(self, read.index, "is out of place: it comes after record %" PRIu64,
                     audit->last_index);
    if (read.index == audit->last_index + 1 && !is_next(self, &read))
        return fault(self, read.index, "is of another chain than the record before it");
    const char *wrong = rt_cover_event(&self->coverage, read.event, read.key);
    if (wrong)
        return fault(self, read.index, "%s", wrong);
    audit->first_index = audit->records++ ? audit->first_index : read.index;
    audit->last_index = read.index;
    memcpy(audit->last_hash, read.hash, sizeof read.hash);
    audit->scores += rt_is_event(read.event, "score");
    audit->gaps += rt_is_event(read.event, "gap");
    RT_APPEND(self->unpaged) = read.index;
    return true;
}

/* ---- Pages ---- */

static bool check_page_signed(auditor *self, json_t *page)
{
    uint8_t key[RT_PUBLIC_KEY_BYTES], signature[RT_SIGNATURE_BYTES], hash[RT_HASH_BYTES];
    bool is_whole =
        RT_READ_MEMBER(page, "key", key) && RT_READ_MEMBER(page, "signature", signature);
    json_object_del(page, "events");
    json_object_del(page, "signature");
    rt_page_hash(page, hash);
    const char *wrong = !is_whole || !rt_has_signed(key, hash, signature) ? "was changed"
                        : !is_trusted(self, key) ? "is signed by another key"
                                                 : NULL;
    return !wrong || fault(self, 0, "page %" PRIu64 ", which ends after record %" PRIu64 ", %s",
                           self->pages + 1, self->audit->last_index, wrong);
}

static bool check_page_follows(auditor *self, const json_t *page)
{
    char filter[sizeof self->audit->filter] = "";
    json_dumpb(json_object_get(page, "filter"), filter, sizeof filter - 1,
               JSON_COMPACT | JSON_SORT_KEYS);
    uint64_t after = number_at(page, "after");
    if (self->pages == 0) {
        self->starts_late = after > 0;
        RT_SET_TEXT(self->audit->filter, filter);
    } else if (strcmp(filter, self->audit->filter) != 0) {
        return fault(self, 0, "page %" PRIu64 " has another filter than those before it",
                     self->pages + 1);
    } else if (after != self->cursor) {
        return fault(self, 0,
                     "a page is missing or repeated: one ends at record %" PRIu64
                     ", and the next starts after record %" PRIu64,
                     self->cursor, after);
    }
    return true;
}

static bool check_page(auditor *self, json_t *page)
{
    const json_t *events = json_object_get(page, "events");
    for (size_t i = 0; i < json_array_size(events); i++)
        if (!check_record(self, json_array_get(events, i)))
            return false;
    if (!check_page_signed(self, page) || !check_page_follows(self, page))
        return false;
    const json_t *indexes = json_object_get(page, "indexes");
    for (size_t i = 0; i < RT_MAX(json_array_size(indexes), self->unpaged.count); i++) {
        uint64_t listed = i < json_array_size(indexes)
                              ? (uint64_t)json_integer_value(json_array_get(indexes, i))
                              : UINT64_MAX;
        uint64_t found = i < self->unpaged.count ? self->unpaged.items[i] : UINT64_MAX;
        if (listed != found)
            return fault(self, RT_MIN(listed, found), "%s",
                         listed < found ? "is missing from its page"
                                        : "does not belong in its page");
    }
    self->unpaged.count = 0;
    self->pages++;
    self->cursor = number_at(page, "cursor");
    self->has_more = json_is_true(json_object_get(page, "more"));
    return true;
}

/* ---- The file ---- */

/* Over blanks, and the byte order mark of each file that was joined into this one. False at the
 * end. */
static bool skip_to_value(FILE *in)
{
    for (int byte; (byte = getc(in)) != EOF;) {
        uint8_t start[3] = {(uint8_t)byte};
        /* No JSON begins outside ASCII, so what this reads ahead is never missed. */
        bool is_mark = byte > SCHAR_MAX && fread(start + 1, 2, 1, in) == 1 &&
                       rt_text_unmarked(RT_BYTES_OF(start)).size == 0;
        if (!is_mark && !isspace(byte))
            return ungetc(byte, in) != EOF;
    }
    return false;
}

static bool check_value(auditor *self, FILE *in)
{
    json_error_t failure;
    json_t *value = json_loadf(in, JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &failure);
    bool good;
    if (!value && self->audit->records)
        good = fault(self, 0, "what follows record %" PRIu64 " is not JSON: %s",
                     self->audit->last_index, failure.text);
    else if (!value)
        good =
            fault(self, 0, "it is not JSON in UTF-8: %s, on line %d", failure.text, failure.line);
    else if (json_object_get(value, "indexes") || json_object_get(value, "cursor"))
        good = check_page(self, value);
    else if (json_object_get(value, "event") || json_object_get(value, "index"))
        good = check_record(self, value);
    else
        good = fault(self, 0, "it holds JSON that is neither a record nor a page of a ledger");
    json_decref(value);
    return good;
}

static bool check_ends(auditor *self)
{
    const char *lack = self->unpaged.count ? "it ends without its last page's signature"
                       : self->has_more    ? "it ends before the ledger does"
                       : self->starts_late ? "it does not start at the ledger's beginning"
                                           : NULL;
    self->audit->is_whole = !lack;
    if (!self->pages && !self->audit->records)
        return fault(self, 0, "it is empty");
    return !lack || self->desc->takes_part ||
           fault(self, 0, "%s, so records may be missing; --part checks those that are there",
                 lack);
}

rt_result rt_audit_export(FILE *in, const rt_audit_desc *desc, rt_audit *audit, rt_error *error)
{
    *audit = (rt_audit){0};
    auditor self = {desc, audit, .error = error};
    bool good = true;
    while (good && skip_to_value(in))
        good = check_value(&self, in);
    good = ferror(in) ? fault(&self, 0, "it cannot be read") : good && check_ends(&self);
    audit->players = self.coverage.counts;
    rt_coverage_free(&self.coverage);
    free(self.canonical.data);
    free(self.unpaged.items);
    return good ? RT_OK : RT_ERROR_INVALID;
}
