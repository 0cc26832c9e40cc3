#include "lobby/vault.h"

#include "base/memory.h"

#include <stdlib.h>

enum { HEAD_BYTES = 12 };

typedef struct salvaged_room {
    rt_indexed by_id;
    rt_image image;
    rt_writer journal;
} salvaged_room;

static void begin_record(rt_writer *out, uint64_t room)
{
    out->bits = 0;
    rt_write_u64(out, room);
    rt_write_bits(out, 0, 32);
}

static void end_record(rt_writer *out, bool is_image)
{
    uint32_t word = (uint32_t)(out->bits / 8 - HEAD_BYTES) * 2 + is_image;
    memcpy(out->data + HEAD_BYTES - sizeof word, &word, sizeof word);
}

void rt_vault_write_image(rt_writer *out, const rt_image *image)
{
    begin_record(out, image->room);
    rt_image_write(out, image);
    end_record(out, true);
}

void rt_vault_write_journal(rt_writer *out, uint64_t room, rt_bytes entries)
{
    begin_record(out, room);
    rt_write_bytes(out, entries.data, entries.size);
    end_record(out, false);
}

rt_salvage rt_salvage_open(rt_bytes vault)
{
    rt_salvage salvage = {0};
    for (rt_reader in = rt_reader_of(vault); rt_bits_left(&in) > 0;) {
        uint64_t id = rt_read_u64(&in);
        uint32_t word = (uint32_t)rt_read_bits(&in, 32);
        rt_bytes body = rt_read_span(&in, word / 2);
        salvaged_room *room = (salvaged_room *)rt_index_find(&salvage.rooms, id);
        rt_image image;
        if (rt_reader_ok(&in) && word % 2 && rt_image_read(body, &image)) {
            if (!room) {
                room = RT_NEW(salvaged_room, 1);
                room->by_id.key = id;
                rt_index_add(&salvage.rooms, &room->by_id);
            }
            room->image = image;
            room->journal.bits = 0;
            body = image.journal;
        }
        if (room && rt_reader_ok(&in))
            rt_write_bytes(&room->journal, body.data, body.size);
    }
    return salvage;
}

bool rt_salvage_find(const rt_salvage *salvage, uint64_t room, rt_image *image)
{
    const salvaged_room *found = (const salvaged_room *)rt_index_find(&salvage->rooms, room);
    if (found) {
        *image = found->image;
        image->journal = rt_written(&found->journal);
    }
    return found != NULL;
}

void rt_salvage_close(rt_salvage *salvage)
{
    RT_EACH_INDEXED(salvaged_room, room, &salvage->rooms) {
        free(room->journal.data);
        free(room);
    }
    free((void *)salvage->rooms.buckets);
}
