/* `record` plays a long game and writes its first checkpoint and its whole journal; `replay` reads
 * those and runs them. Both print the room's hash. compilers.test.mjs builds this. */
#include "base/rooms.h"
#include "room/scramble_game.h"

#include <stdio.h>

enum { EVENTS = 60000, WARM_UP_EVENTS = 5000 };

static void save(const char *path, const rt_writer *bytes)
{
    FILE *file = fopen(path, "wb");
    size_t size = rt_written(bytes).size;
    RT_ASSERT(file && fwrite(bytes->data, 1, size, file) == size && fclose(file) == 0, path);
}

static rt_bytes load(const char *path, rt_writer *bytes)
{
    FILE *file = fopen(path, "rb");
    RT_ASSERT(file, path);
    for (int byte; (byte = fgetc(file)) != EOF;)
        rt_write_bits(bytes, (uint8_t)byte, 8);
    fclose(file);
    return rt_written(bytes);
}

static rt_room *record(rt_rules *rules, rt_writer *checkpoint, rt_writer *journal)
{
    rt_room *room = create_room(rules, 7, NULL, (rt_room_hooks){0});
    uint64_t random = 7;
    for (int i = 0; i < WARM_UP_EVENTS; i++)
        scramble_event(room, &random);
    rt_room_checkpoint(room);
    rt_write_copy(checkpoint, &room->checkpoint, 0, room->checkpoint.bits);
    for (int i = 0; i < EVENTS; i++)
        scramble_event(room, &random);
    rt_write_copy(journal, &room->journal, 0, room->journal.bits);
    return room;
}

int main(int count, char **words)
{
    RT_ASSERT(count == 4, "write record|replay CHECKPOINT JOURNAL");
    rt_rules *rules = scramble_rules(true);
    rt_writer checkpoint = {0};
    rt_writer journal = {0};
    rt_room *room;
    if (strcmp(words[1], "record") == 0) {
        room = record(rules, &checkpoint, &journal);
        save(words[2], &checkpoint);
        save(words[3], &journal);
    } else {
        room = rt_room_restore(rules, load(words[2], &checkpoint), load(words[3], &journal),
                               (rt_room_hooks){0});
    }
    RT_ASSERT(room, "give the files that `record` wrote");
    printf("%u ticks, hash %016llx\n", room->tick, (unsigned long long)rt_room_hash(room));
    rt_room_destroy(room);
    rt_rules_destroy(rules);
    free(checkpoint.data);
    free(journal.data);
    return 0;
}
