/* A game ready to run: its parsed schema with its callbacks. Its rooms share one thread. */
#ifndef RT_ROOM_RULES_H
#define RT_ROOM_RULES_H

#include "schema/value.h"

#include <roomtick/game.h>

typedef union rt_handler {
    rt_message_rule message;
    rt_request_rule request;
} rt_handler;

/* Where the rules are now, for another process to read when this one has crashed or hangs. */
typedef struct rt_watch {
    uint64_t room;     /* the last that ran */
    uint64_t event;    /* its number in that room; RT_NO_EVENT while it is saved or loaded */
    uint32_t beat;     /* goes up with each event */
    uint32_t callback; /* the last that began: see rt_name_callback */
    rt_timer timer;    /* whose callback is running, or that started it in this event; or 0 */
} rt_watch;

#define RT_NO_EVENT UINT64_MAX

/* Callbacks are numbered by their place in the structs that hold them. */
enum { RT_ALLOW_CALLBACK = 5 }; /* counts as the sixth of a type's, or of the state's */
enum { RT_NO_CALLBACK = 0, RT_ENTITY_CALLBACKS = 1 << 8, RT_MESSAGE_CALLBACKS = 1 << 16 };
#define RT_ROOM_CALLBACK(name) (1 + (uint32_t)(offsetof(rt_room_rules, name) / sizeof(void *)))
#define RT_ENTITY_CALLBACK(type, name)  \
    (RT_ENTITY_CALLBACKS + 8 * (type) + \
     (uint32_t)(offsetof(rt_entity_rules, name) / sizeof(void *)))

typedef struct rt_rules {
    rt_schema *schema;
    rt_room_rules room;
    rt_entity_rules *entities; /* by type */
    rt_handler *handlers;      /* by message type */
    void *assets[RT_MAX_ASSETS];
    bool has_code;
    rt_allow_rule *allows; /* by type, and then the state's; only with a host */
    void *draft;           /* of what a client wants an owned record to be */

    volatile rt_watch *watch; /* `own_watch`, unless its owner points it elsewhere */
    rt_watch own_watch;

    /* Scratch space for the event that is running. */
    void *incoming, *reply, *outgoing;
    rt_writer encoded, saved;
    RT_ARRAY(const void *) reported; /* the faults that have been logged */
} rt_rules;

rt_rules *rt_rules_create(const rt_game *game, rt_error *error);
/* Its two halves; a client needs only the first. The second destroys `rules` if it fails. */
rt_rules *rt_rules_bind(const rt_game *game, rt_error *error);
rt_rules *rt_rules_load_assets(rt_rules *rules, const rt_game *game, rt_error *error);
void rt_rules_destroy(rt_rules *rules);

/* As the game's RT_GAME has it, such as "on_Chat"; "" for a number that is none. */
enum { RT_CALLBACK_NAME_BYTES = RT_MAX_NAME_BYTES + 8 };
void rt_name_callback(const rt_schema *schema, uint32_t callback,
                      char name[RT_CALLBACK_NAME_BYTES]);

/* One tick of one entity, on the server and on a predicting client. `input` is NULL without an
 * owner. */
static inline void rt_rules_step(const rt_rules *rules, uint32_t type, void *entity,
                                 const void *input, const rt_step *step)
{
    const rt_entity_rules *callbacks = &rules->entities[type];
    if (callbacks->steer && input) {
        rules->watch->callback = RT_ENTITY_CALLBACK(type, steer);
        callbacks->steer(entity, input, step);
    }
    if (callbacks->move) {
        rules->watch->callback = RT_ENTITY_CALLBACK(type, move);
        callbacks->move(entity, step);
    }
}

/* Whether owners' predictions of the type are checked and corrected to the bit. */
static inline bool rt_is_steered(const rt_rules *rules, uint32_t type)
{
    return rules->schema->entities.items[type].predicted && rules->entities[type].steer;
}

/* Whether seats may see different entities of the type, or are told when they do. */
static inline bool rt_has_views(const rt_rules *rules, uint32_t type)
{
    const rt_entity_rules *callbacks = &rules->entities[type];
    return rules->schema->entities.items[type].dimensions || callbacks->sees || callbacks->enter ||
           callbacks->exit;
}

#endif
