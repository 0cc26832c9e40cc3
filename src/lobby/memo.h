/* What the lobby and its hosts tell each other, in order. Both ends are one build on one machine,
 * so a memo travels as its struct and then its body. */
#ifndef RT_LOBBY_MEMO_H
#define RT_LOBBY_MEMO_H

#include "base/queue.h"

typedef enum rt_memo_kind {
    /* ---- From a host ---- */
    RT_MEMO_LISTING,  /* `body` is an rt_listing */
    RT_MEMO_ASK,      /* the connection `key` sent the JOIN in `body`; `room` had no seat for it */
    RT_MEMO_ARRIVED,  /* the JOIN with the nonce `key` needs its booking no longer; `number` is 1 if
                         it is seated */
    RT_MEMO_HUNG_UP,  /* the connection `key`, whose JOIN it has not answered, has gone */
    RT_MEMO_FACTS,    /* as room/facts.h has them, on the code `key` */
    RT_MEMO_QUERY,    /* the room's ask `number`, whose request is `body` */
    RT_MEMO_ANSWERED, /* that ask is done; and none below `key` can ever be made again */
    RT_MEMO_SEATED,   /* the JOIN with the nonce `key` has a seat in this room from the disk;
                         `number` is 1 if it spectates */
    RT_MEMO_PAYER,    /* in a room with a ledger, the seat `number` has a client at `network` */
    RT_MEMO_PLAYERS,  /* `body` is a blob for each player in a room that has been adopted */
    RT_MEMO_DEPARTED, /* the stay `key` ended for the reason `number` */
    RT_MEMO_LANDED,   /* the room is safe in the vault, on the code `key`; `body` is its charter and
                         options */
    RT_MEMO_UNFIT,    /* it could not be adopted or recoded; `body` says why */
    RT_MEMO_EVICTED,  /* `body` is its image */
    RT_MEMO_RELAYED,  /* `body` is a vault's record of it on the code `key`; an image if `number` is
                         1 */
    RT_MEMO_SURVEYED, /* the answer to the survey `key`: see server/survey.h */

    /* ---- For the archive. `body` is an image. ---- */
    RT_MEMO_SEGMENT, /* of a replay */
    RT_MEMO_WORLD,   /* a lasting room's regular save */
    RT_MEMO_FAULT,   /* whose last event fails */
    RT_MEMO_RESUMED, /* no body: a saved room runs again; `number` is 1 if it is lasting */
    RT_MEMO_ENDED,   /* no body: `number` is 1 if the room's saved file must stay */

    /* ---- To a host ---- */
    RT_MEMO_CODE, /* `body` is the library with the hash `key`; without one, that may be unloaded */
    RT_MEMO_CREATE, /* on the code `key`, with the seed `number` and the charter and options in
                       `body` */
    RT_MEMO_ADOPT,  /* the image in `body`, on the code `key`; saved `number` ms ago */
    RT_MEMO_EVICT,  /* and send its clients to the route `number`, or the node at the URL `body` */
    RT_MEMO_DISOWN, /* drop it, as the node at the URL `body` has it now */
    RT_MEMO_RELAY,  /* its image and its open asks, again */
    RT_MEMO_NEIGHBOURS, /* the node is in a cluster; `body` is a blob for some other nodes' URLs */
    RT_MEMO_RECODE,     /* carry it over to the code `key` */
    RT_MEMO_RECORD,     /* from now on */
    RT_MEMO_KICK,       /* the seat `number`; `body` is empty, or a detail and its zero byte */
    RT_MEMO_CLOSE,      /* at the operator's word */
    RT_MEMO_SURVEY,     /* the question `number`, to be answered with `key`: see server/survey.h */
    RT_MEMO_VACATE,  /* the seat `number`, if it still has the stay `key`: its player has another */
    RT_MEMO_ABANDON, /* close it, if nobody has ever had a seat in it */
    RT_MEMO_EXPEL,   /* from every room, the player whose ban is the request in `body` */
    RT_MEMO_ANSWER,  /* to the room's ask `number` */
    /* Seat the connection `key`. `body` is blobs of its JOIN and its new token, and then a joiner.
     */
    RT_MEMO_ADMIT,
    RT_MEMO_NOTIFY,   /* leave the connection `key` waiting, and send it each blob of `body` as a
                         NOTICE */
    RT_MEMO_REDIRECT, /* the connection `key` to the route `number`, at the URL `body` if any */
    RT_MEMO_REFUSE,   /* the connection `key`, for the reason `number` and the detail in `body` */
    RT_MEMO_STOP,     /* evict every room; or if `number` is 1, close those that are not lasting */
} rt_memo_kind;

enum { RT_MAX_TOLD_NODES = 8 };

enum {
    RT_MEMO_IS_RECORDED = 1, /* CREATE, ADOPT */
    RT_MEMO_IS_LAST_TRY = 2, /* ADMIT: if the room has no seat, tell the client so */
};

typedef struct rt_memo {
    rt_memo_kind kind;
    uint32_t flags;
    uint32_t epoch; /* ADOPT: if not 0, play went on after the image and was lost */
    uint64_t room, key, number;
    uint64_t network; /* ASK, PAYER: where the client is; see rt_network_of */
    rt_bytes body;
} rt_memo;

void rt_memo_push(rt_queue *queue, const rt_memo *memo);
/* The first memo, which borrows from the queue. Gives the bytes to drop after it, or 0 if the queue
 * holds no whole one. */
size_t rt_memo_peek(const rt_queue *queue, rt_memo *memo);

#endif
