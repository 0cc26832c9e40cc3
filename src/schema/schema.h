/* A parsed schema. The engine runs from this; generated code only gives typed access.
 *
 * Every value has the layout that a C compiler gives its generated type:
 *   bool                     bool
 *   int, enum                int32_t
 *   float, angle             float
 *   ref                      rt_id
 *   text max N               char[N + 1], ended by a zero
 *   bytes, list, map max N   struct { uint32_t count; ITEM items[N]; }
 * A byte is a uint8_t; a map's item is struct { key; value; }, and its items are sorted by key.
 * An entity starts with an rt_entity. A record without fields takes one byte. */
#ifndef RT_SCHEMA_SCHEMA_H
#define RT_SCHEMA_SCHEMA_H

#include "base/bits.h"
#include "base/memory.h"

#include <roomtick/common.h>

enum {
    RT_MAX_MESSAGE_BYTES = 1 << 20, /* the fields of one message; its framing comes on top */
    RT_MAX_SCHEMA_BYTES = 256 * 1024,
    RT_MAX_FIELDS = 64,   /* in a record, an entity's `owner` and `team` included */
    RT_MAX_LEAVES = 4096, /* in a record, through its nested structs */
    RT_MAX_NESTING = 16,
    RT_MAX_ENTITY_TYPES = 255,
    RT_MAX_DECLARATIONS = 1024, /* of each of: enums, structs, messages; and names in an enum */
    RT_MAX_ENTITIES = 1 << 20,  /* the sum of every `max` */
    RT_MAX_STATE_BYTES = 256 << 20,
    RT_MAX_INPUT_BYTES = 96,
    RT_MAX_OPTIONS_BYTES = 4096,
    RT_MAX_UNRELIABLE_BYTES = 1000,
    RT_MAX_SEATS = 4096, /* and as many spectators */
    RT_MAX_TEAMS = 256,
    RT_MAX_PLANNED_TEAMS = 16, /* in a `match` */
    RT_MAX_TICK_HZ = 240,
    RT_MAX_REWIND_MS = 1000,
    RT_MAX_LASTING_S = 86400,
    RT_DEFAULT_RATE_PER_S = 100,
    RT_MAX_MESSAGE_NUMBER = 65535,
    RT_MAX_ASSETS = 16,
    RT_MAX_STATEMENT_BYTES = 4096,
    RT_MAX_OWNED_BYTES = 512 << 10, /* of one owned entity, on the wire */
    RT_MAX_TERM = 255,
    RT_DEED_BATCH_BYTES = 512, /* a client starts a new post once its writes fill this much */
    RT_DEED_HEAD_BYTES = 16,   /* the most that a post, and a write in it, take besides fields */
    RT_ITEMS_OFFSET = 4,       /* of `items` in bytes, a list or a map */
};

typedef enum rt_kind {
    RT_KIND_BOOL,
    RT_KIND_INT,
    RT_KIND_ENUM,
    RT_KIND_QUANTISED, /* float a..b step s */
    RT_KIND_ANGLE,
    RT_KIND_FLOAT,
    RT_KIND_REF, /* the last of the scalars, which are sent as a code of `bits` bits */
    RT_KIND_TEXT,
    RT_KIND_BYTES,
    RT_KIND_LIST,
    RT_KIND_MAP,
    RT_KIND_STRUCT,
} rt_kind;

/* Who may see a field. On an option, RT_AUDIENCE_SERVER also means that clients cannot set it. */
typedef enum rt_audience {
    RT_AUDIENCE_ALL,
    RT_AUDIENCE_OWNER,
    RT_AUDIENCE_TEAM,
    RT_AUDIENCE_SERVER,
} rt_audience;

typedef struct rt_type rt_type;

typedef struct rt_field {
    const char *name;
    const char *comment; /* what followed `#` on its line, or NULL */
    const rt_type *type;
    uint32_t offset;
    rt_audience audience;
    bool smooth, predicted;
    bool listed;   /* anyone may read it in the list of rooms */
    bool built_in; /* `owner` and `team`: an entity's last two fields, which lie in its rt_entity */
    bool readonly; /* to the client that owns the record */
    bool implied;  /* by `owned` or `to`; the room sets it */
} rt_field;

/* A field that is not a struct, reached through any nested structs. */
typedef struct rt_leaf {
    const char *path; /* "position.x" */
    const rt_type *type;
    uint32_t offset;
    uint32_t field; /* the index of the record's own field that holds it */
    rt_audience audience;
    bool smooth, predicted;
    bool writable; /* by the client that owns the record, if one can */
} rt_leaf;

/* How clients own a type of entity, or the host owns the state. A browser's parser leaves it 0. */
typedef struct rt_owning {
    bool by_host;
    bool stays;     /* passes to the host when its owner leaves */
    bool is_free;   /* anyone may take it from its owner */
    uint32_t limit; /* for one seat; 0 is none */
    float speed;    /* of `position`, in a second; 0 is any */
    uint32_t dimensions;
    const rt_leaf *position[3];
    uint32_t term_offset, asker_offset;
} rt_owning;

struct rt_type {
    rt_kind kind;
    const char *name; /* of an enum, a named record or what a ref names; otherwise NULL */
    uint32_t size, align;
    uint32_t depth;
    uint64_t max_bits; /* on the wire */

    /* Scalars: code c stands for low + c * step. Codes run from 0 to `highest`. */
    double low, high, step, per_step;
    uint32_t highest;
    uint32_t bits;            /* also of the length of text, bytes, a list or a map */
    const char *const *names; /* of an enum's values */

    uint32_t capacity;   /* text, bytes, list, map */
    const rt_type *item; /* list; map, where it is a struct of `key` and `value` */

    /* Structs and every other record. */
    const rt_field *fields;
    uint32_t field_count;
    const rt_leaf *leaves;
    uint32_t leaf_count;
    const void *initial; /* the defaults; only for scalars and text, so lists start empty */
    /* If every leaf is a scalar: for each byte, the bits that mean something. Otherwise NULL. */
    const uint8_t *mask;
    const rt_owning *owning; /* NULL unless it is `owned` */
};

typedef struct rt_entity_type {
    const rt_type *record;
    uint32_t max;
    uint32_t first_slot; /* an id is generation << slot_bits | (first_slot + slot) */
    uint32_t dimensions; /* of `near`; 0 if it is seen from anywhere */
    const rt_leaf *position[3];
    float priority; /* when the state does not fit the budget; 1 by default */
    bool rewind;
    bool predicted; /* some field is */
} rt_entity_type;

/* Where the room passes a client's message on to. Those up to RT_RELAY_HOST reach clients. */
typedef enum rt_relay {
    RT_RELAY_NONE,
    RT_RELAY_ALL,
    RT_RELAY_OTHERS,
    RT_RELAY_TEAM,
    RT_RELAY_SEAT,
    RT_RELAY_HOST,
    RT_RELAY_LOBBY,
    RT_RELAY_LEADERBOARD,
} rt_relay;

typedef struct rt_message_type {
    const rt_type *record;
    const rt_type *reply; /* named NameReply; NULL unless it is a request */
    bool from_client, unreliable;
    int32_t number; /* in a dialect's protocol; -1 for none */
    double rate_per_s;
    rt_relay relay;
    const char *board; /* of RT_RELAY_LEADERBOARD */
} rt_message_type;

static inline bool rt_reaches_clients(const rt_message_type *message)
{
    return !message->from_client || (message->relay && message->relay <= RT_RELAY_HOST);
}

typedef struct rt_team_plan {
    uint32_t size;
    const char *role; /* "" takes anyone */
} rt_team_plan;

typedef enum rt_board_policy { RT_BOARD_BEST, RT_BOARD_LATEST, RT_BOARD_SUM } rt_board_policy;
typedef enum rt_board_span { RT_BOARD_ALL_TIME, RT_BOARD_DAILY, RT_BOARD_WEEKLY } rt_board_span;

typedef struct rt_leaderboard_type {
    const char *name;
    rt_board_policy policy;
    rt_board_span span;
    bool lowest_first;
} rt_leaderboard_type;

typedef enum rt_view_kind { RT_VIEW_ALL, RT_VIEW_RADIUS, RT_VIEW_ZONES } rt_view_kind;

typedef struct rt_schema {
    const char *game;
    const char *text; /* without comments, indentation or blank lines: what clients are sent */
    uint64_t hash;    /* of `text` */

    uint32_t tick_hz; /* 0 for `tick none` */
    uint32_t min_seats, max_seats, spectators, teams, bots;
    uint32_t rewind_ms; /* 0 unless some entity has `rewind` */
    uint32_t lasting_s; /* between a world's saves to disk; 0 for rooms that end when empty */
    rt_team_plan team_plans[RT_MAX_PLANNED_TEAMS];
    uint32_t planned_teams; /* 0 unless `match` gives them */
    uint32_t bots_after_s;  /* in the queue; 0 is never */
    bool backfill;
    uint32_t countdown_s, loading_s; /* 0 without `ready` */
    bool has_listed_fields;
    bool has_ledger;
    const rt_field *ledger_option; /* the bool that turns it on; NULL if every room keeps one */
    uint32_t statement_type;       /* of the message that `ledger` declares */
    uint32_t hold_s;               /* of a dropped player's seat; 0 for the default */
    bool has_host;                 /* then the state's last field is `host` */
    uint32_t owned_slots;          /* the sum of the owned types' `max` */
    uint32_t largest_owned_size, most_deed_bytes; /* in memory, and on the wire */
    RT_ARRAY(rt_leaderboard_type) leaderboards;
    const char *assets[RT_MAX_ASSETS];
    uint32_t asset_count;
    rt_view_kind view;
    float view_size[3]; /* the radius three times, or a zone's sides; 0 where there is no side */

    /* Named State, Input and Options. Never NULL: without a declaration they have no fields. */
    const rt_type *state, *input, *options;
    RT_ARRAY(const rt_type *) named; /* enums and structs, each after those that it uses */
    RT_ARRAY(rt_entity_type) entities;
    RT_ARRAY(rt_message_type) messages;
    uint32_t slot_bits;
    uint32_t largest_message_size; /* in memory, replies included */
    bool predicted;                /* some entity is */

    rt_arena arena;
} rt_schema;

/* Gives NULL for a wrong schema, and `error` then shows `file`, line, column and the fix. */
rt_schema *rt_schema_parse(rt_bytes source, const char *file, rt_error *error);
void rt_schema_destroy(rt_schema *schema);

/* These find by name, and give NULL or -1 for nothing. */
const rt_field *rt_find_field(const rt_type *record, const char *name);
const rt_leaf *rt_find_leaf(const rt_type *record, const char *path);
int32_t rt_find_enum_value(const rt_type *type, const char *name);
int32_t rt_find_entity_type(const rt_schema *schema, const char *name);
int32_t rt_find_message_type(const rt_schema *schema, const char *name);
int32_t rt_find_asset(const rt_schema *schema, const char *name);
/* The client's message that has this `number`. */
int32_t rt_find_numbered_message(const rt_schema *schema, int32_t number);

/* With its article, as in "an int". */
const char *rt_kind_name(rt_kind kind);

const rt_leaderboard_type *rt_find_leaderboard(const rt_schema *schema, const char *name);

/* The type and the slot that an id names. False if it names none. */
bool rt_split_id(const rt_schema *schema, rt_id id, uint32_t *type, uint32_t *slot);

/* How many teams there can be: without `teams`, the rules may use any. */
static inline uint32_t rt_team_limit(const rt_schema *schema)
{
    return schema->teams ? schema->teams : RT_MAX_TEAMS;
}

/* The record of a type of entity or, for the number after the last, of the state. */
static inline const rt_type *rt_record_of(const rt_schema *schema, uint32_t type)
{
    return type < schema->entities.count ? schema->entities.items[type].record : schema->state;
}

/* Only if the schema `has_host`. */
static inline rt_seat *rt_host_in(const rt_schema *schema, const void *state)
{
    uint32_t offset = schema->state->fields[schema->state->field_count - 1].offset;
    return (rt_seat *)(void *)((char *)state + offset);
}

static inline bool rt_is_scalar(const rt_type *type)
{
    return type->kind <= RT_KIND_REF;
}

#endif
