/* An adapter between a game and clients that speak the Dimension protocol. docs/dimension.md is the
 * manual.
 *
 * Each such client in a room has an ordinary rt_client standing in for it, in a process apart from
 * the rules. The lobby, and messages that the schema gives a `number`, work by themselves; an
 * adapter does the rest, with <roomtick/client.h> and the calls here. It must not poll, leave or
 * destroy the client. */
#ifndef ROOMTICK_DIMENSION_H
#define ROOMTICK_DIMENSION_H

#include <roomtick/client.h>

RT_BEGIN_C

/* Anything may be zero. The callbacks outside `on` run only once the room's state is there. */
typedef struct rt_dimension_adapter {
    size_t memory_bytes;         /* for each client, zeroed; rt_client_user points to them */
    const struct rt_game *rules; /* with these, the client's own entities are predicted */
    rt_client_callbacks on;      /* as any client's */

    /* The lobby. Without these, the room's Dimension clients are counted, started and freed. */
    uint32_t (*count)(const rt_client *client); /* the room's members, for `state:` */
    void (*start)(rt_client *client);           /* on `start=`: tell the rules */
    bool (*has_started)(const rt_client *client);
    void (*end)(rt_client *client); /* on `end=`, before the seats are given up */

    /* The client has followed the redirect. The next three run only after this. */
    void (*enter)(rt_client *client);
    /* The sum of its moves for an entity that `is_own`; each axis is -1, 0 or 1. */
    void (*steer)(rt_client *client, int32_t dx, int32_t dy);
    /* Any ClientEvent but the lobby's commands. `text` is UTF-8. */
    void (*event)(rt_client *client, uint8_t kind, const char *text);
    /* After each update: calls rt_dimension_show for all that should be on screen now. */
    void (*draw)(rt_client *client);

    /* Where a client that has entered is sent when it loses its seat, and a prefab that removes
     * itself. That is created off screen, since only a creation makes the scene's fonts load. */
    const char *last_scene, *last_prefab;
} rt_dimension_adapter;

/* What MoveEntity does to a prefab. */
typedef enum rt_prefab_kind {
    RT_PREFAB_FIXED,   /* nothing; none is ever sent */
    RT_PREFAB_PLACED,  /* sets the position */
    RT_PREFAB_AIMED,   /* also sets the direction, if it has none yet */
    RT_PREFAB_STEERED, /* also adds to the direction */
} rt_prefab_kind;

typedef struct rt_dimension_sprite {
    rt_id id;           /* the entity's; the client is given other, smaller ones */
    const char *prefab; /* up to 989 bytes */
    rt_prefab_kind kind;
    float x, y;
    float scale_x, scale_y; /* 0 is 1 */
    float dx, dy, speed;    /* the client moves it by direction times speed in a second */
    bool is_own;            /* the client's moves and events may name it */
} rt_dimension_sprite;

/* Inside `draw`. The client's screen is made to match, whatever packets are lost: what is new is
 * created, what has strayed is corrected, and what is no longer shown is destroyed. A client has
 * 4,998 ids, and a sprite waits while all are taken. */
void rt_dimension_show(rt_client *client, const rt_dimension_sprite *wanted);
/* Creates a prefab that removes itself, such as an explosion. It may be lost. */
void rt_dimension_flash(rt_client *client, const char *prefab, float x, float y);
/* Loads a scene, whose name has up to 63 bytes. What is shown is then created again. */
void rt_dimension_load_scene(rt_client *client, const char *name);
/* Whether the client has acknowledged the last scene. */
bool rt_dimension_has_scene(const rt_client *client);
/* Whether an id from the client names a sprite that `is_own`, or did within the last second. */
bool rt_dimension_owns(const rt_client *client, uint32_t foreign_id);
/* Sends an UpdateEntity of up to 1,005 bytes until it is acknowledged, so it may arrive twice. */
void rt_dimension_tell(rt_client *client, const char *text);
/* After this update: gives up the seat, loads `last_scene`, and frees the client for another room.
 */
void rt_dimension_finish(rt_client *client);

/* In one of the game's C files: RT_DIMENSION_ADAPTER(.steer = steer, .draw = draw) */
#define RT_DIMENSION_ADAPTER(...)          \
    __attribute__((visibility("default"))) \
    const rt_dimension_adapter rt_this_dimension_adapter = {__VA_ARGS__};

RT_END_C
#endif
