/* One JOIN while the lobby answers it, and what the files that answer it call in each other. */
#ifndef RT_LOBBY_QUESTION_H
#define RT_LOBBY_QUESTION_H

#include "lobby/lobbying.h"
#include "lobby/ticket.h"

/* What a client keeps from the queue: on its way to a match, or until it has dialled again. So its
 * token need not outlast the wait. */
typedef struct rt_queue_place {
    rt_identity identity;
    char new_token[RT_GUEST_SECRET_BYTES + 1];
    uint64_t since_ms;
} rt_queue_place;

/* A booking holds a place in a room while its client is on the way, so that joins which come
 * together fill rooms exactly. It is found by the JOIN's nonce, and outlasts the arrival a little,
 * so that a JOIN which is sent again goes to the same room, as the same guest. */
typedef struct rt_booking {
    rt_indexed by_nonce;
    struct rt_booking *newer;
    uint64_t expires_us, room;
    uint64_t guest;        /* the serial from which its new guest's secret is made; 0 for none */
    rt_queue_place *place; /* its own; NULL unless it has queued */
    rt_claim instead_of;
    int8_t team;
    uint8_t tries;
    bool holds, is_spectator, crashed, made_room, has_arrived, is_superseded;
} rt_booking;

typedef struct rt_question {
    rt_lobby *lobby;
    uint32_t route;
    const rt_memo *memo;
    rt_join join;
    char texts[RT_JOIN_TOKEN][RT_MAX_JOIN_TEXT_BYTES + 1]; /* the JOIN's, ended by zeros */
    rt_identity identity;
    char new_token[RT_GUEST_SECRET_BYTES + 1];
    const rt_edition *edition; /* NULL if the JOIN names no game */
    rt_booking *booking;
} rt_question;

/* bookings.c */
rt_booking *rt_booking_for(rt_lobby *lobby, uint64_t nonce);
/* A new one that lasts from now, for a client that leaves the queue. */
rt_booking *rt_renew_booking(rt_lobby *lobby, uint64_t nonce, const rt_queue_place *place);
void rt_book(rt_lobby *lobby, rt_booking *booking, rt_lobby_room *room, bool is_spectator,
             int32_t team);
void rt_release_booking(rt_lobby *lobby, rt_booking *booking);
/* `claim` may be NULL. RT_REASON_NONE if that is not remembered. */
rt_reason rt_why_gone(const rt_lobby *lobby, uint64_t room, const rt_claim *claim);

/* joins.c */
/* Gives NULL, for those that look for a room. */
rt_lobby_room *rt_refuse(const rt_question *asked, rt_reason reason, const char *detail);
/* For rt_answer_parked. False if too many wait there. */
bool rt_park(const rt_question *asked, rt_queue *parked);
/* The game's defaults with the JOIN's options. NULL if it was refused. Release with free(). */
void *rt_wanted_options(const rt_question *asked);
/* False if it was refused. */
bool rt_check_content(const rt_question *asked, const rt_edition *edition, const void *options);

/* choosing.c: NULL if the JOIN was refused or parked */
rt_lobby_room *rt_choose_room(const rt_question *asked);
/* Of the teams with one of the JOIN's roles, the one with most places; or RT_NO_TEAM. */
int32_t rt_team_for_roles(const rt_question *asked, const rt_lobby_room *room);
/* Whether the list, such as "hunter, runner", names the role. */
bool rt_names_role(const char *roles, const char *role);

/* False if it was refused, for one that the game's `match` does not have. */
bool rt_check_roles(const rt_question *asked, const rt_schema *schema);

/* identity.c: these give false if it was refused */
bool rt_identify(rt_question *asked);

/* A limit is counted for each network and `subject`. */
bool rt_spend(const rt_question *asked, rt_limit limit, uint64_t subject);
bool rt_may_spend(const rt_question *asked, rt_limit limit, uint64_t subject);
/* After rt_spend without a subject, for what has turned out to cost as much as several. */
void rt_spend_more(const rt_question *asked, rt_limit limit, uint64_t count);
bool rt_check_bans(const rt_question *asked, const rt_edition *edition);

/* ledger_shares.c: false if it was refused a room with these options */
bool rt_check_ledger_share(const rt_question *asked, const rt_edition *edition,
                           const void *options);

/* hops.c: the last two give false if the JOIN is for this node to answer */
void rt_pass_to_owner(const rt_question *asked, const rt_lobby_room *room);
bool rt_pass_on(const rt_question *asked);
/* For a ticket whose room is not known here. */
bool rt_pass_ticket_on(const rt_question *asked);

/* queue.c */
void rt_enter_queue(const rt_question *asked);
/* If that JOIN waits on an earlier connection: ends that one, and books its place. */
void rt_recall_waiter(rt_lobby *lobby, uint64_t nonce);
/* watchers.c */
void rt_start_watching(const rt_question *asked);

#endif
