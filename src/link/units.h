/* The bodies of the units that begin and end a stay in a room, and the hash of a prediction.
 *
 *   JOIN     varint version, blob game, u64 hash of the client's schema, blob name, blob options,
 *            varint room, byte 1 to spectate, blob ticket, varint the last post that the client
 *            has, varint turn (0 until this client has been seated), u64 nonce, varint epoch;
 *            and without a ticket: varint how, varint 1 if private + 2 for a tool + 4 for a region,
 *            varint the party's size, and a blob for each rt_join_text (the region's if it has one)
 *
 *   SEATED   varint room, varint seat, the ticket, varint turn, varint the last post that the
 *            server has, varint the post after which the server goes on, varint hold in ms,
 *            varint route, varint epoch, u64 code, blobs of the room's code, the player and a new
 *            guest's token, blob schema (empty if its hash was the client's), then the options as
 *            an RT_EXACT value
 *
 *   CLOSE    varint reason, blob detail
 *
 *   NOTICE   varint kind, varint number, and any bytes; a kind that the reader does not know means
 *            nothing
 *
 * The turn counts the clients that have had the seat, so that an earlier one cannot resume. The
 * nonce is the same in all of one client's JOINs, so that one whose answer was lost takes no second
 * seat. */
#ifndef RT_LINK_UNITS_H
#define RT_LINK_UNITS_H

#include "link/link.h"
#include "schema/value.h"

#include <roomtick/client.h>

enum {
    RT_TICKET_BYTES = 30,
    RT_MAX_OPTIONS_TEXT_BYTES = 6000,
    RT_MAX_JOIN_TEXT_BYTES = 256,
    RT_MAX_TOKEN_BYTES = 8192,
    RT_MAX_LISTED_ROOMS = 5000,
    RT_MAX_NODE_URL_BYTES = 280,
    RT_MAX_SPARE_NODES = 3,
};

typedef enum rt_join_text {
    RT_JOIN_CODE,
    RT_JOIN_FILTER,
    RT_JOIN_PASSWORD,
    RT_JOIN_ROLES,
    RT_JOIN_PARTY,
    RT_JOIN_INSTEAD_OF,
    RT_JOIN_CONTENT,
    RT_JOIN_TOKEN,
    RT_JOIN_REGION,
    RT_JOIN_TEXT_COUNT
} rt_join_text;

/* A client dials a place: a route below RT_ROUTES, or else a hint from which the supervisor guesses
 * the route. A wrong guess costs a redirect. */
enum { RT_ROUTES = 256, RT_PLACES = 65536 };

typedef enum rt_notice_kind {
    /* Ends the connection. `number` is the route to dial, at the node whose URL is in the bytes, if
       any. */
    RT_NOTICE_REDIRECT,
    RT_NOTICE_CODE, /* the room has new rules for the same schema; `number` is their hash */

    /* These four come before any SEATED. */
    RT_NOTICE_WAITING,     /* `number` people are in the queue */
    RT_NOTICE_LIST_BEGINS, /* the client forgets the rooms that it knew */
    /* The room `number` has gone, if there are no bytes. Or else varints players, bots, spectators,
     * seats, and 1 if it is open + 2 for a password; then its JSON. */
    RT_NOTICE_ROOM,
    RT_NOTICE_LIST_STANDS, /* the list is whole again */
    RT_NOTICE_NODES, /* the bytes are a blob for the URL of each node to try if this one fails */
    /* From the server without bytes, it asks for a WebRTC offer. The client's has that offer (see
     * rtc/sdp.h), and the server's next has the answer. */
    RT_NOTICE_CHANNEL = 16,
} rt_notice_kind;

typedef struct rt_notice {
    uint32_t kind;
    uint64_t number;
    rt_bytes bytes;
} rt_notice;

typedef struct rt_join {
    uint32_t version;
    char game[RT_MAX_NAME_BYTES + 1], name[RT_MAX_NAME_BYTES + 1];
    uint64_t schema_hash, room, nonce;
    rt_bytes options, ticket;
    bool spectate;
    uint32_t last_post, turn, epoch;
    rt_join_mode how;
    bool is_private, is_tool; /* a tool has no schema of its own */
    uint32_t party_size;
    rt_bytes texts[RT_JOIN_TEXT_COUNT];
} rt_join;

typedef struct rt_seated {
    uint64_t room, code;
    rt_seat seat;
    uint8_t ticket[RT_TICKET_BYTES];
    uint32_t turn, server_has, server_goes_on, hold_ms, route, epoch;
    rt_bytes room_code, player, token, schema, options;
} rt_seated;

static inline uint32_t rt_hint_of(uint64_t hash)
{
    return RT_ROUTES + (uint32_t)hash % (RT_PLACES - RT_ROUTES);
}

/* Of the room that it names, or else of its game and options. */
uint32_t rt_join_hint(const rt_join *join);

/* Whether its options and texts are UTF-8, and within their limits. */
bool rt_join_texts_fit(const rt_join *join);
/* The `content` option, or "" if the game has none. */
const char *rt_content_in(const rt_schema *schema, const void *options);

void rt_write_join(rt_writer *out, const rt_join *join);
void rt_write_notice(rt_writer *out, rt_notice notice);
void rt_write_room_info(rt_writer *out, const rt_room_info *info);
/* All but the id. Release `json` with free(). */
bool rt_read_room_info(rt_bytes bytes, rt_room_info *info);

void rt_put_join(rt_link *link, const rt_join *join);
void rt_put_seated(rt_link *link, const rt_seated *seated);
void rt_put_close(rt_link *link, rt_reason reason, const char *detail);

void rt_put_notice(rt_link *link, rt_notice notice);

/* These borrow from `body`, and give false if it is malformed. Of a JOIN in another version, only
 * the version is read. */
bool rt_read_join(rt_bytes body, rt_join *join);
bool rt_read_seated(rt_bytes body, rt_seated *seated);
bool rt_read_notice(rt_bytes body, rt_notice *notice);
bool rt_read_close(rt_bytes body, rt_reason *reason, char detail[RT_MAX_DETAIL_BYTES + 1]);

/* An entity's `predicted` leaves as RT_EXACT values, as a CORRECTION holds them. */
void rt_write_predicted(rt_writer *out, const rt_type *record, const void *entity);
void rt_read_predicted(rt_reader *in, const rt_type *record, void *entity);
/* Of those bytes, seeded with the id. An INPUT holds the low 16 bits of the sum over the seat's
 * steered entities. */
uint32_t rt_predicted_hash(rt_writer *scratch, const rt_type *record, const void *entity);

#endif
