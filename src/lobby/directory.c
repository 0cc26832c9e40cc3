#include "lobby/directory.h"

#include <stddef.h>

static size_t ring_of(uint16_t game, uint64_t options_hash)
{
    return (options_hash + game) % RT_DIRECTORY_RINGS;
}

static void join_ring(rt_directory_entry **oldest, rt_directory_entry *entry, int ring)
{
    if (!*oldest)
        *oldest = entry->earlier[ring] = entry;
    entry->later[ring] = *oldest;
    entry->earlier[ring] = (*oldest)->earlier[ring];
    entry->earlier[ring]->later[ring] = (*oldest)->earlier[ring] = entry;
}

static void leave_ring(rt_directory_entry **oldest, rt_directory_entry *entry, int ring)
{
    entry->earlier[ring]->later[ring] = entry->later[ring];
    entry->later[ring]->earlier[ring] = entry->earlier[ring];
    if (*oldest == entry)
        *oldest = entry->later[ring] == entry ? NULL : entry->later[ring];
    entry->later[ring] = NULL;
}

static rt_index *index_of(rt_directory *directory, const rt_directory_entry *entry)
{
    return entry->is_abroad ? &directory->abroad : &directory->rooms;
}

void rt_directory_move(rt_directory *directory, rt_directory_entry *entry, bool is_abroad)
{
    rt_index_remove(index_of(directory, entry), &entry->by_id);
    entry->is_abroad = is_abroad;
    rt_index_add(index_of(directory, entry), &entry->by_id);
}

rt_directory_entry *rt_directory_next(const rt_directory *directory,
                                      const rt_directory_entry *after)
{
    bool is_abroad = after && after->is_abroad;
    rt_indexed *next = rt_index_next(is_abroad ? &directory->abroad : &directory->rooms,
                                     (const rt_indexed *)after);
    return (rt_directory_entry *)(next || is_abroad ? next
                                                    : rt_index_next(&directory->abroad, NULL));
}

void rt_directory_set(rt_directory *directory, rt_directory_entry *entry, const rt_listing *listing)
{
    if (entry->by_id.key == 0) {
        entry->by_id.key = listing->id;
        rt_index_add(index_of(directory, entry), &entry->by_id);
    }
    size_t was_in = ring_of(entry->listing.game, entry->listing.options_hash);
    size_t is_in = ring_of(listing->game, listing->options_hash);
    entry->listing = *listing;
    for (int ring = 0; ring < 2; ring++) {
        bool open = listing->open[ring] && !listing->closed;
        if (entry->later[ring] && (!open || was_in != is_in))
            leave_ring(&directory->oldest_open[was_in][ring], entry, ring);
        if (open && !entry->later[ring])
            join_ring(&directory->oldest_open[is_in][ring], entry, ring);
    }
    if (listing->closed)
        rt_index_remove(index_of(directory, entry), &entry->by_id);
}

rt_directory_entry *rt_directory_find(const rt_directory *directory, uint64_t id)
{
    return (rt_directory_entry *)rt_index_find(&directory->rooms, id);
}

static rt_directory_entry *next_in_ring(const rt_directory *directory, size_t ring, bool spectator,
                                        const rt_directory_entry *after)
{
    rt_directory_entry *oldest = directory->oldest_open[ring][spectator];
    if (!after)
        return oldest;
    return after->later[spectator] == oldest ? NULL : after->later[spectator];
}

rt_directory_entry *rt_directory_match(const rt_directory *directory, uint16_t game,
                                       uint64_t options_hash, bool spectator,
                                       const rt_directory_entry *after)
{
    size_t ring = ring_of(game, options_hash);
    rt_directory_entry *entry = next_in_ring(directory, ring, spectator, after);
    while (entry && (entry->listing.game != game || entry->listing.options_hash != options_hash))
        entry = next_in_ring(directory, ring, spectator, entry);
    return entry;
}

rt_directory_entry *rt_directory_next_open(const rt_directory *directory,
                                           const rt_directory_entry *after, bool spectator)
{
    size_t ring = after ? ring_of(after->listing.game, after->listing.options_hash) : 0;
    rt_directory_entry *entry = next_in_ring(directory, ring, spectator, after);
    while (!entry && ++ring < RT_DIRECTORY_RINGS)
        entry = directory->oldest_open[ring][spectator];
    return entry;
}
