/* A room: state, and the events that turn it into the next state. Nothing here does I/O or reads
 * a clock. The layers below read these structs; only events change them. */
#ifndef RT_ROOM_ROOM_H
#define RT_ROOM_ROOM_H

#include "base/bitset.h"
#include "base/heap.h"
#include "base/random.h"
#include "room/post.h"
#include "room/request.h"
#include "room/rules.h"

enum {
    RT_LAG_STEPS_PER_TICK = 16,
    RT_LATENESS_SHIFT = 16,
    RT_MAX_TIMERS = 65536,
    RT_MAX_ASKS = 4096,
    RT_MAX_ASKS_BYTES = 16 << 20
};
#define RT_MAX_AGE_MS ((uint64_t)1 << 48)

typedef RT_ARRAY(rt_id) rt_ids;

/* What the room remembers of an owned entity, or of the state. It has no padding, and is stored as
 * it is. */
typedef struct rt_custody {
    rt_id id;
    rt_seat owner;     /* in this term */
    uint32_t sequence; /* of the last write */
    uint32_t hash;     /* of the writable fields as the owner knows them; 0 until worked out */
    uint32_t moved_ms;
    float spent;       /* of the distance that its `speed` allows, as of `moved_ms` */
    uint32_t is_hosts; /* it goes where the role goes */
} rt_custody;

/* For the host to take and count; no state. */
typedef struct rt_deed_counts {
    uint32_t foreign, stale, invalid, vetoed, host_changes;
} rt_deed_counts;

/* The entities of one type. */
typedef struct rt_pool {
    const rt_entity_type *type;
    char *items;
    rt_id *ids; /* of each slot's last entity; rules may have written over the entity's own copy */
    uint32_t *born_ticks;
    uint32_t
        *first_ticks; /* the first that ended with it alive, or UINT32_MAX; only with `rewind` */
    uint64_t *alive;
    uint64_t *teleported; /* since the last tick ended, or in it */
    uint32_t size, words, count;
    uint32_t next_slot; /* slots are used in turn, so that a stale pointer stays harmless longest */
    rt_id *owned;       /* by seat: what rt_owned last found */
    float *history;     /* see history.c */
    rt_custody *custody; /* by slot, for an `owned` type */
    bool has_views;      /* rt_has_views of the rules that last updated the seats' views */
} rt_pool;

typedef enum rt_occupant { RT_NOBODY, RT_PERSON, RT_BOT } rt_occupant;
typedef enum rt_eye { RT_EYE_NONE, RT_EYE_FOLLOWS, RT_EYE_FIXED } rt_eye;

/* Spectators' seats come after the players'. */
typedef struct rt_seat_state {
    rt_occupant occupant;
    uint32_t serial; /* tells this stay from others in the same seat */
    uint32_t turn;   /* how many clients have had it */
    uint64_t nonce;  /* of the JOIN that took it, so that one sent again finds it */
    int32_t team;
    uint32_t lag;      /* how far its screen runs behind, in RT_LAG_STEPS_PER_TICK */
    uint32_t received; /* the number of its last reliable message */
    uint32_t pulse_ms; /* when its client last showed that it could be the host */
    bool away;
    bool leaving;    /* no longer counted, though still reachable */
    bool overflowed; /* a message did not fit its outbox, so it must be dropped */
    char name[RT_MAX_NAME_BYTES + 1];
    char *player;      /* a person's id, or NULL */
    char *kick_detail; /* not NULL once kicked */
    bool is_banned;    /* that is why */

    rt_eye eye_kind;
    rt_point eye;
    rt_id followed;
    rt_ids *visible; /* by type, in slot order; only where rt_has_views */

    rt_outbox outbox;
    rt_queue unreliable; /* posts as blobs, which the host takes after each tick */
} rt_seat_state;

typedef struct rt_timer_state {
    rt_alarm alarm; /* in ms; `order` is the timer's id */
    uint32_t period_ms, subject;
    int32_t tag;
    rt_timer cause; /* the watch's timer when it was started; matters only during that event */
} rt_timer_state;

typedef struct rt_timers {
    rt_heap heap;
    RT_ARRAY(rt_timer_state *) started; /* by id, then the spare ones; some have stopped */
    uint32_t started_count;
    rt_timer last_id;
} rt_timers;

/* What the lobby decided as it made the room. It has no padding, and is stored as it is. */
typedef struct rt_charter {
    uint64_t id, created_ms;
    uint8_t password[16]; /* signed, with the id; zeros for none */
    uint32_t expected;    /* the people that the queue has sent; 0 if it did not make the room */
    uint8_t is_private, wants_bots, unused[2];
} rt_charter;

typedef struct rt_pending_ask {
    uint64_t number;
    int32_t tag;
    uint32_t seat, serial; /* of the player's stay; a serial of 0 is none */
    rt_bytes request;      /* see request.h */
} rt_pending_ask;

typedef struct rt_asks {
    rt_queue pending; /* by number */
    uint64_t last_number;
    size_t bytes;
    uint32_t likely_seat; /* where the search for the next ask's player starts; no state */
} rt_asks;

static inline uint32_t rt_ask_count(const rt_asks *asks)
{
    return (uint32_t)(rt_queue_size(&asks->pending) / sizeof(rt_pending_ask));
}

static inline rt_pending_ask *rt_ask_at(const rt_asks *asks, uint32_t index)
{
    return rt_at(asks->pending.data, asks->pending.start + index * sizeof(rt_pending_ask));
}

/* See minutes.h. */
typedef struct rt_minutes {
    rt_writer entries;
    uint64_t due_ms; /* 0 if nothing waits */
    uint32_t lost;   /* entries that found no room since the last batch */
    bool has_told_rules;
    /* The rest is no state. */
    uint64_t *unnamed; /* by seat + 1: it has entries that no PLAYER entry follows yet */
    uint32_t unnamed_count;
    rt_ids born, unwritten; /* in this event */
    rt_writer body;
} rt_minutes;

/* In the order of the `Stage` that `ready` declares. */
typedef enum rt_stage {
    RT_STAGE_LOBBY,
    RT_STAGE_COUNTDOWN,
    RT_STAGE_LOADING,
    RT_STAGE_PLAYING
} rt_stage;

/* How far the match is. The Lobby only shows it, so the rules cannot spoil it. */
typedef struct rt_progress {
    rt_stage stage;
    uint32_t round, start_tick;
    bool is_prepared; /* `prepare` has run, and neither `start` nor `cancel` since */
} rt_progress;

/* The Lobby and the Member that it declares, as far as every game has them. */
typedef struct rt_lobby_entity {
    rt_entity entity;
    int32_t stage, round, start_tick;
} rt_lobby_entity;

typedef struct rt_member_entity {
    rt_entity entity;
    char name[RT_MAX_NAME_BYTES + 1];
    bool bot, ready, loaded;
} rt_member_entity;

/* They come after the game's own types, the Lobby first. */
static inline uint32_t rt_lobby_type(const rt_schema *schema)
{
    return schema->entities.count - 2;
}

typedef enum rt_printing { RT_PRINT_NAME, RT_PRINT_JSON, RT_PRINT_TEXT } rt_printing;

typedef struct rt_zone_link {
    rt_point from, to; /* zone numbers */
} rt_zone_link;

/* How a room tells its host. Each may be NULL. */
typedef struct rt_room_hooks {
    /* The seat is about to be freed; its outbox still holds its last messages. */
    void (*unseat)(void *context, rt_seat seat, rt_reason reason, const char *detail);
    void (*log)(void *context, const char *line);
    void *context;
    /* The journal's newest bytes, before the last event in them runs. Inputs wait for the next. */
    void (*journal)(void *context, rt_bytes bytes);
    uint64_t id; /* what the rules' watch calls the room */
    /* Each message from rt_send, whether or not anybody is there to receive it. */
    void (*post)(void *context, rt_to to, rt_bytes post);
    void (*print)(void *context, rt_printing what, const char *text); /* see rt_document */
    /* A person's stay has ended. Alone among these, it is told again by rt_room_restore. */
    void (*departure)(void *context, uint32_t stay, rt_reason reason);
} rt_room_hooks;

struct rt_room {
    rt_rules *rules;
    const rt_schema *schema;
    rt_room_hooks hooks;

    uint32_t tick;
    uint32_t epoch;  /* rises when the room is rolled back */
    uint64_t events; /* journalled so far */
    uint64_t time_ms, random;
    void *attached;
    void *state, *options;
    rt_pool *pools;
    rt_seat_state *seats;
    char *inputs;     /* by player's seat, and then the default input */
    char *own_inputs; /* with `ready`: each person's last, which outlasts a bot that stands in */
    uint32_t players, bots, spectators; /* `players` includes the bots */
    uint32_t last_serial, bot_target, hold_ms;
    bool bot_plays, locked, has_kicked, teleports_shown;
    bool closed;        /* RT_EVENT_CLOSE has run, and no event may follow */
    bool muted;         /* the event that is running was dropped, so the rules do not hear of it */
    bool replaying;     /* rt_room_restore is running the journal */
    char *close_detail; /* not NULL once the room should be given RT_EVENT_CLOSE */
    char *rejection;    /* from rt_reject */
    rt_charter charter;
    rt_progress progress;
    rt_custody custody; /* of the state */
    rt_deed_counts deed_counts;
    rt_asks asks;
    rt_minutes minutes;
    rt_timers timers;
    RT_ARRAY(rt_zone_link) links;
    struct rt_view_scratch *view_scratch;

    /* The room as it once was, and the events since. Together they make it again. */
    rt_writer checkpoint, journal;
    uint32_t checkpoint_tick;
    uint64_t *sent; /* by post tag: a hash of what the journal's events have sent, and to whom */
    uint32_t told_bytes; /* of the journal, to `hooks.journal` */
};

typedef enum rt_event_kind {
    RT_EVENT_TICK,
    RT_EVENT_TIME,  /* without a tick: the room is now `number` ms old */
    RT_EVENT_JOIN,  /* `seat` from rt_room_seat_for; `bytes` is a joiner; `number` the nonce */
    RT_EVENT_LEAVE, /* `number` is the reason */
    RT_EVENT_AWAY,
    RT_EVENT_BACK,
    /* `bytes` is the input, or empty for the same. `number` is the lag; and with a ledger, from bit
     * RT_LATENESS_SHIFT up, by how many ticks it is late. */
    RT_EVENT_INPUT,
    RT_EVENT_MESSAGE,  /* `bytes` is a post or a deed; `number` is 1 if it came reliably */
    RT_EVENT_REFUSED,  /* `number` is 2 * reason, plus 1 if it came reliably; `bytes` says why */
    RT_EVENT_CLOSE,    /* `number` is the reason */
    RT_EVENT_CREATE,   /* every room's first; `bytes` is its rt_charter, or empty */
    RT_EVENT_CLAIM,    /* another client has taken over the seat; `number` is its turn */
    RT_EVENT_ROLLBACK, /* what followed this point is lost; `number` is the new epoch */
    RT_EVENT_APPLY,    /* as JOIN, but only `admit` runs; it may leave a `rejection` */
    RT_EVENT_ANSWER,   /* to the ask `number`; `bytes` is an answer of request.h */
    RT_EVENT_KINDS,
    /* Added to the kind of an event that crashed the rules: see rt_journal_bury. */
    RT_EVENT_DROPPED = 128,
} rt_event_kind;

typedef struct rt_event {
    rt_event_kind kind;
    rt_seat seat;
    uint64_t number;
    rt_bytes bytes;
} rt_event;

/* A room that waits for RT_EVENT_CREATE, with its checkpoint. `options` has the layout of the
 * schema's; NULL gives the defaults. */
rt_room *rt_room_prepare(rt_rules *rules, uint64_t seed, const void *options, rt_room_hooks hooks);
void rt_room_destroy(rt_room *room);

/* Journals the event and runs it. A message that breaks the schema becomes a refusal; that, and
 * any event that makes no sense now, gives false. */
bool rt_room_apply(rt_room *room, rt_event event);

/* Where the next person would sit, perhaps in a bot's place; RT_NO_SEAT if nowhere. */
rt_seat rt_room_free_seat(const rt_room *room, bool spectator);
/* Likewise for one who is to be in this team, which may be RT_NO_TEAM. */
rt_seat rt_room_seat_for(const rt_room *room, bool spectator, int32_t team);
/* Whether a free seat would be given to a new player. */
bool rt_room_takes_players(const rt_room *room);
/* RT_STAGE_PLAYING without `ready`. */
rt_stage rt_room_stage_of(const rt_room *room);
/* The first of the messages that `ready` declares: Ready, Loaded and Choose. UINT32_MAX for none.
 */
uint32_t rt_ready_type(const rt_schema *schema);

/* As bytes: the name; and if there is more, a zero, the team plus one as a byte, and the player. */
typedef struct rt_joiner {
    char name[RT_MAX_NAME_BYTES + 1], player[RT_MAX_PLAYER_BYTES + 1];
    int32_t team;
} rt_joiner;

void rt_write_joiner(rt_writer *out, const rt_joiner *joiner);
bool rt_read_joiner(rt_bytes bytes, rt_joiner *joiner);

/* Runs `describe`. */
void rt_room_describe(rt_room *room);

bool rt_is_addressed(const rt_room *room, rt_to to, rt_seat seat);

/* Replaces the checkpoint and empties the journal. */
void rt_room_checkpoint(rt_room *room);
/* True once the journal has outgrown the checkpoint, or holds a second of play. */
bool rt_room_needs_checkpoint(const rt_room *room);
/* NULL if the bytes are not a checkpoint and a journal of this game. Their form is checked, but
 * there is no checksum: a changed value gives another room. */
rt_room *rt_room_restore(rt_rules *rules, rt_bytes checkpoint, rt_bytes journal,
                         rt_room_hooks hooks);
/* Of everything that decides what the room does next. It is never sent to a client. */
uint64_t rt_room_hash(rt_room *room);

/* Runs `load` with what `save` gave. rt_room_restore does so itself, unless the rules have no
 * `load`: the bytes then stay in `rules->saved` until the next room is saved or restored. */
void rt_room_load_attached(rt_room *room, rt_bytes saved);

typedef struct rt_checkpoint_head {
    uint64_t schema_hash, events, time_ms;
    uint32_t tick;
} rt_checkpoint_head;

/* False for bytes that do not start like a checkpoint of this version. */
bool rt_checkpoint_read_head(rt_bytes checkpoint, rt_checkpoint_head *head);
/* rt_room_hash of the room that it holds. */
uint64_t rt_checkpoint_hash(rt_bytes checkpoint);

/* Tells one stay in a seat from every other, also from those that a rollback has undone. */
static inline uint32_t rt_stay_of(uint32_t serial, uint64_t nonce)
{
    return serial + (uint32_t)rt_mix(nonce);
}

static inline uint32_t rt_all_seats(const rt_schema *schema)
{
    return schema->max_seats + schema->spectators;
}

static inline uint32_t rt_slot_of(const rt_schema *schema, const rt_entity_type *type, rt_id id)
{
    return (id & ((1U << schema->slot_bits) - 1)) - type->first_slot;
}

static inline rt_entity *rt_pool_item(const rt_pool *pool, uint32_t slot)
{
    return rt_at(pool->items, (size_t)slot * pool->size);
}

#endif
