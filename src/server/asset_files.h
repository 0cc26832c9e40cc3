/* The operator's files for a game's `asset`s. They are appended to its library, so that they count
 * as part of its code, and go with it to workers and into replays:
 *   for each: a blob of its name and a zero, and a blob of its bytes
 *   the size of all those, as a u64
 *   "RTASSET1" */
#ifndef RT_SERVER_ASSET_FILES_H
#define RT_SERVER_ASSET_FILES_H

#include "server/library.h"

enum { RT_MAX_ASSET_BYTES = 64 << 20 };

/* Appends the files that "GAME.ASSET=FILE" among the settings name, if there are any. */
rt_result rt_library_add_assets(rt_library *library, const char *schema_text,
                                const char *const *settings, uint32_t setting_count,
                                rt_error *error);

/* The game with the assets at the end of `file`. That is `game` itself if there are none. */
const rt_game *rt_game_with_assets(const rt_game *game, rt_bytes file);
/* For one that is not. It may also be left for as long as the process lasts. */
void rt_free_game_with_assets(const rt_game *game);

#endif
