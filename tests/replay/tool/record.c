/* replay_record LIBRARY FOLDER TICKS PLAYERS [WORD]: records room 7 of a game, played at random.
 * With WORD, the first player says "hi" each second. If WORD is "boom", that is said at the end,
 * and the journal is kept as a fault's. */
#include "../studio.h"
#include "base/rooms.h"
#include "room/journal.h"
#include "server/library.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static bool keep_fault(studio *set, rt_error *error)
{
    rt_event said;
    char path[PATH_MAX];
    rt_writer journal = {0};
    studio_say(set, "boom", true);
    rt_image image = studio_image(set);
    for (rt_reader in = rt_reader_of(image.journal); rt_bits_left(&in) > 0;) {
        said = rt_journal_read(&in);
        said.kind &= ~RT_EVENT_DROPPED;
        rt_journal_write(&journal, &said);
    }
    image.journal = rt_written(&journal);
    rt_result result = rt_recorder_keep_fault(set->recorder, &image, path, sizeof path, error);
    free(journal.data);
    return result == RT_OK;
}

int main(int count, char **words)
{
    rt_error error = {"usage: replay_record LIBRARY FOLDER TICKS PLAYERS [WORD]"};
    rt_library library = {0};
    bool good = count >= 5 &&
                rt_library_read(&library, &(rt_served_game){.library = words[1]}, &error) == RT_OK;
    const rt_game *game = good ? rt_library_open_file(words[1], &error) : NULL;
    rt_rules *rules = game ? rt_rules_create(game, &error) : NULL;
    free((void *)library.bytes.data);
    if (!rules) {
        fprintf(stderr, "%s\n", error.text);
        return 1;
    }
    studio set = {create_room(rules, 1, NULL, (rt_room_hooks){0}),
                  rt_recorder_create(&(rt_recorder_desc){words[2], 1 << 30, NULL}), 7, library.code,
                  1};
    for (long player = 0; player < strtol(words[4], NULL, 10); player++) {
        char name[32];
        snprintf(name, sizeof name, "<i>Player %d", (int)player + 1);
        studio_join(&set, name);
    }
    for (long tick = 0; tick < strtol(words[3], NULL, 10); tick++) {
        if (count > 5 && tick % 10 == 5)
            studio_say(&set, "hi", false);
        studio_play(&set, 1);
    }
    if (count > 5 && strcmp(words[5], "boom") == 0)
        good = keep_fault(&set, &error);
    studio_end(&set);
    rt_recorder_destroy(set.recorder);
    rt_rules_destroy(rules);
    return !good;
}
