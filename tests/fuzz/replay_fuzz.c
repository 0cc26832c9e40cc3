/* The input is parts, which go after a real start in a block with right checks; it is also read as
 * a file. What opens must play, seek, verify and print without a fault. */
#include "base/rooms.h"
#include "replay/playback.h"
#include "replay/room_json.h"

#include <stdlib.h>

static const rt_game game = {RT_GAME_ABI,
                             "game fuzz\nseats 2\nspectators 1\ninput { go: bool }\n"
                             "state { words: map max 2 of text max 2 to bytes max 2 }\n"
                             "message Say from client { word: text max 4 }",
                             NULL};

static void play(rt_bytes file)
{
    rt_error error;
    rt_replay *replay =
        rt_replay_adopt((rt_bytes){rt_duplicate(file.data, file.size), file.size}, "fuzz", &error);
    if (!replay)
        return;
    rt_rules **rules = RT_NEW(rt_rules *, replay->codes.count);
    for (uint32_t i = 0; i < replay->codes.count; i++)
        rules[i] = rt_rules_create(&(rt_game){RT_GAME_ABI, replay->codes.items[i].schema}, &error);
    rt_playback playback = {replay, rules};
    if (rt_playback_seek(&playback, replay->last_tick / 2) &&
        rt_playback_seek(&playback, UINT32_MAX))
        json_decref(rt_room_json(playback.room));
    playback.verifies = true;
    rt_playback_rewind(&playback);
    while (rt_playback_step(&playback))
        continue;
    rt_playback_free(&playback);
    for (uint32_t i = 0; i < replay->codes.count; i++)
        rt_rules_destroy(rules[i]);
    free((void *)rules);
    rt_replay_destroy(replay);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static rt_writer start, file;
    static ZSTD_CCtx *packer;
    if (!packer) {
        rt_rules *rules = rt_rules_create(&game, NULL);
        rt_room *room = create_room(rules, 1, NULL, (rt_room_hooks){0});
        rt_room_checkpoint(room);
        rt_part_write(&start, &(rt_part){RT_PART_CODE, .bytes = rt_bytes_of_text(game.schema)});
        rt_part_write(&start, &(rt_part){RT_PART_KEYFRAME, .bytes = rt_written(&room->checkpoint)});
        rt_room_destroy(room);
        rt_rules_destroy(rules);
        packer = ZSTD_createCCtx();
    }
    /* An odd size has the start again at its end, as after a rollback. */
    file.bits = 0;
    rt_block_write(&file, packer, 0, rt_written(&start));
    rt_block_write(&file, packer, file.bits / 8, (rt_bytes){data, size});
    if (size % 2)
        rt_block_write(&file, packer, file.bits / 8, rt_written(&start));
    play(rt_written(&file));
    file.bits = 8 * (size_t)RT_REPLAY_HEAD_BYTES;
    rt_write_bytes(&file, data, size);
    play(rt_written(&file));
    return 0;
}
