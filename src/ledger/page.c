#include "ledger/page.h"

#include "ledger/record.h"

static void write_text(rt_writer *out, const char *text)
{
    rt_write_bytes(out, text, strlen(text));
}

void rt_write_ledger_page(const rt_notary *notary, const rt_ledger_page *page, rt_writer *out)
{
    json_t *indexes = json_array();
    write_text(out, "{\"events\":[");
    for (rt_reader in = rt_reader_of(page->records); rt_bits_left(&in) > 0;) {
        write_text(out, json_array_size(indexes) ? ",\n" : "\n");
        json_array_append_new(indexes, json_integer((json_int_t)rt_read_varint(&in)));
        rt_bytes record = rt_read_blob(&in);
        rt_write_bytes(out, record.data, record.size);
    }
    write_text(out, "\n]");

    const rt_ledger_filter *filter = &page->filter;
    json_t *rest = json_pack("{si sI sI sb so so s{ss* ss* so*}}", "version", RT_LEDGER_VERSION,
                             "after", (json_int_t)page->after, "cursor", (json_int_t)page->cursor,
                             "more", page->has_more, "indexes", indexes, "key",
                             rt_base64_json(RT_BYTES_OF(notary->ledger.public_key)), "filter",
                             "game", *filter->game ? filter->game : NULL, "player",
                             *filter->player ? filter->player : NULL, "room",
                             filter->room ? json_integer((json_int_t)filter->room) : NULL);
    uint8_t hash[RT_HASH_BYTES], signature[RT_SIGNATURE_BYTES];
    rt_page_hash(rest, hash);
    rt_sign_hash(&notary->ledger, hash, signature);
    json_object_set_new(rest, "signature", rt_base64_json(RT_BYTES_OF(signature)));
    /* The records are JSON already, so the rest joins their object: its brace becomes a comma. */
    size_t joint = out->bits / 8;
    rt_write_canonical(out, rest);
    out->data[joint] = ',';
    write_text(out, "\n");
    json_decref(rest);
}
