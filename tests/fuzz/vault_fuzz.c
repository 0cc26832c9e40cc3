/* The input is read as a vault, and then as the steps that write one and the place where its host
 * dies. What is salvaged is each room's last whole image, and the whole records that follow it. */
#include "base/memory.h"
#include "lobby/vault.h"

#include <stdlib.h>

enum { ROOMS = 4 };

typedef struct kept_room {
    bool has_image;
    rt_bytes checkpoint;
    rt_writer journal;
} kept_room;

static bool are_equal(rt_bytes a, rt_bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static void read_anything(rt_bytes vault)
{
    rt_salvage salvage = rt_salvage_open(vault);
    rt_writer copy = {0};
    RT_EACH_INDEXED(rt_indexed, room, &salvage.rooms) {
        rt_image image;
        RT_ASSERT(rt_salvage_find(&salvage, room->key, &image), "what is listed can be found");
        rt_image_write(&copy, &image);
    }
    RT_ASSERT(copy.bits / 8 <= vault.size, "no more comes out than went in");
    free(copy.data);
    rt_salvage_close(&salvage);
}

static rt_bytes take_bytes(rt_reader *in)
{
    size_t size = rt_read_bits(in, 8);
    return rt_read_span(in, RT_MIN(size, rt_bits_left(in) / 8));
}

static void write_until_death(rt_reader *in, rt_writer *vault, kept_room rooms[ROOMS])
{
    size_t bytes_to_live = rt_read_bits(in, 16);
    rt_writer record = {0};
    while (rt_bits_left(in) > 0) {
        uint64_t step = rt_read_bits(in, 8);
        bool is_image = step & ROOMS;
        rt_image image = {.room = step % ROOMS, .journal = take_bytes(in)};
        if (is_image) {
            image.checkpoint = take_bytes(in);
            rt_vault_write_image(&record, &image);
        } else {
            rt_vault_write_journal(&record, image.room, image.journal);
        }
        rt_write_bytes(vault, record.data, RT_MIN(record.bits / 8, bytes_to_live));
        if (record.bits / 8 > bytes_to_live)
            break;
        bytes_to_live -= record.bits / 8;
        kept_room *room = &rooms[image.room];
        if (is_image) {
            room->has_image = true;
            room->checkpoint = image.checkpoint;
            room->journal.bits = 0;
        }
        rt_write_bytes(&room->journal, image.journal.data, image.journal.size);
    }
    free(record.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_anything((rt_bytes){data, size});

    rt_reader in = rt_reader_of((rt_bytes){data, size});
    rt_writer vault = {0};
    kept_room rooms[ROOMS] = {0};
    write_until_death(&in, &vault, rooms);
    rt_salvage salvage = rt_salvage_open(rt_written(&vault));
    for (uint64_t id = 0; id < ROOMS; id++) {
        rt_image image;
        bool found = rt_salvage_find(&salvage, id, &image);
        RT_ASSERT(found == rooms[id].has_image, "a room is there if it has a whole image");
        RT_ASSERT(!found || (are_equal(image.checkpoint, rooms[id].checkpoint) &&
                             are_equal(image.journal, rt_written(&rooms[id].journal))),
                  "every whole record counts, and no other");
        free(rooms[id].journal.data);
    }
    rt_salvage_close(&salvage);
    free(vault.data);
    return 0;
}
