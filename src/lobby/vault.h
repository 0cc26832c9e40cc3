/* A vault is the one log in which a host keeps all its rooms, in memory that outlasts it:
 *
 *   u64 room, u32 2 * size + 1, then an image       the room starts again from here
 *   u64 room, u32 2 * size, then journal entries    they follow the room's last image
 *
 * The host may die in the middle of the last record, which then counts for nothing. What lies
 * before every room's last image is let go. The vault lasts no longer than its node, so it has no
 * version. */
#ifndef RT_LOBBY_VAULT_H
#define RT_LOBBY_VAULT_H

#include "base/index.h"
#include "room/image.h"

/* Each empties `out` and leaves one record there. */
void rt_vault_write_image(rt_writer *out, const rt_image *image);
void rt_vault_write_journal(rt_writer *out, uint64_t room, rt_bytes entries);

/* What a vault holds, by room. It borrows from the vault's bytes. */
typedef struct rt_salvage {
    rt_index rooms;
} rt_salvage;

rt_salvage rt_salvage_open(rt_bytes vault);
/* The room's last image, with all the journal since. False if there is none. */
bool rt_salvage_find(const rt_salvage *salvage, uint64_t room, rt_image *image);
void rt_salvage_close(rt_salvage *salvage);

#endif
