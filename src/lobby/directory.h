/* The rooms that exist, by id, and for each game those that have a seat to give. */
#ifndef RT_LOBBY_DIRECTORY_H
#define RT_LOBBY_DIRECTORY_H

#include "base/index.h"

#include "schema/schema.h"

enum { RT_MAX_GAMES = 64, RT_DIRECTORY_RINGS = 4096 };

/* What anyone may know of a room. It has no padding, so that it can be compared and sent as is. */
typedef struct rt_listing {
    uint64_t id;
    uint64_t options_hash;
    uint16_t game;
    uint16_t players, bots, spectators; /* `players` are people */
    uint16_t seats;
    bool open[2]; /* to a player; to a spectator */
    bool locked, closed;
    uint16_t unused;
    uint16_t team_people[RT_MAX_PLANNED_TEAMS];
} rt_listing;

typedef struct rt_directory_entry {
    rt_indexed by_id;
    rt_listing listing;
    bool is_abroad;                                   /* on another node */
    struct rt_directory_entry *earlier[2], *later[2]; /* rings of the rooms that are open */
} rt_directory_entry;

/* Zero is empty; release with free() of both indexes' buckets. Entries belong to the caller. */
typedef struct rt_directory {
    rt_index rooms, abroad;
    rt_directory_entry *oldest_open[RT_DIRECTORY_RINGS][2]; /* by a hash of game and options */
} rt_directory;

/* Adds a zeroed entry, changes one, or with `closed` takes it out. */
void rt_directory_set(rt_directory *directory, rt_directory_entry *entry,
                      const rt_listing *listing);
void rt_directory_move(rt_directory *directory, rt_directory_entry *entry, bool is_abroad);
/* Of this node. */
rt_directory_entry *rt_directory_find(const rt_directory *directory, uint64_t id);
/* Each room, here or abroad, in no order. Start with NULL. */
rt_directory_entry *rt_directory_next(const rt_directory *directory,
                                      const rt_directory_entry *after);
/* The open rooms with these options, from the one that has been open longest, so that rooms fill
 * one at a time. Start with NULL. */
rt_directory_entry *rt_directory_match(const rt_directory *directory, uint16_t game,
                                       uint64_t options_hash, bool spectator,
                                       const rt_directory_entry *after);

/* Each room that is open, once, in no order. Start with NULL. */
rt_directory_entry *rt_directory_next_open(const rt_directory *directory,
                                           const rt_directory_entry *after, bool spectator);

#endif
