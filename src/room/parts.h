/* What the files of a room call in each other. */
#ifndef RT_ROOM_PARTS_H
#define RT_ROOM_PARTS_H

#include "room/minutes.h"

/* Calls one of the room's own callbacks, if the rules have it. */
#define RT_CALL(room_, name, ...)                                             \
    (rt_will_call((room_), (room_)->rules->room.name, RT_ROOM_CALLBACK(name)) \
         ? (room_)->rules->room.name(__VA_ARGS__)                             \
         : (void)0)

static inline bool rt_will_call(const rt_room *room, bool is_defined, uint32_t callback)
{
    if (!is_defined || room->muted)
        return false;
    room->rules->watch->callback = callback;
    return true;
}

/* Before anything that may call the rules. */
static inline void rt_watch_room(const rt_room *room, uint64_t event)
{
    volatile rt_watch *watch = room->rules->watch;
    watch->room = room->hooks.id;
    watch->event = event;
    watch->callback = RT_NO_CALLBACK;
    watch->timer = 0;
    watch->beat++;
}

/* room.c */
rt_room *rt_room_allocate(rt_rules *rules, rt_room_hooks hooks);
char *rt_copy_detail(const char *detail);
/* Mends what the rules wrote, and logs the first fault in each field. */
void rt_mend_and_report(rt_room *room, const rt_type *record, void *value);
void rt_mend_all_and_report(rt_room *room, const rt_type *record, void *values, uint32_t count);

/* checkpoint.c */
/* Runs `save`. The bytes last until the next room is saved or restored. */
rt_bytes rt_room_save_attached(rt_room *room);

/* entities.c */
void rt_pool_init(rt_pool *pool, const rt_schema *schema, const rt_entity_type *type);
void rt_pool_free(rt_pool *pool);
/* NULL for a pointer that is not a living entity. */
rt_pool *rt_pool_of(const rt_room *room, const void *entity, uint32_t *slot);
/* rt_owned without its search; right for every seat after rt_refresh_owned. */
void *rt_last_owned(rt_room *room, uint32_t type, rt_seat seat);
void rt_refresh_owned(rt_room *room, uint32_t type);
void rt_step_entities(rt_room *room);
void rt_mend_entities(rt_room *room);

/* seats.c */
/* NULL for an empty seat or a number that is none. */
rt_seat_state *rt_taken_seat(const rt_room *room, rt_seat seat);
void *rt_seat_input(const rt_room *room, rt_seat seat);
/* NULL without `ready`, and for a spectator. */
void *rt_own_input(const rt_room *room, rt_seat seat);
/* After the seat's input was set by, or for, its person. */
void rt_keep_own_input(rt_room *room, rt_seat seat);
void rt_seat_person(rt_room *room, rt_seat seat, const rt_joiner *joiner, uint64_t nonce);
void rt_unseat(rt_room *room, rt_seat seat, rt_reason reason);
void rt_unseat_everyone(rt_room *room, rt_reason reason);
void rt_seat_clear(rt_room *room, rt_seat seat);
/* Carries out kicks, and seats or unseats bots. */
void rt_settle_seats(rt_room *room);
void rt_think(rt_room *room);

/* admission.c */
rt_seat rt_first_empty_seat(const rt_room *room, uint32_t from, uint32_t end);
/* Of the team with most bots, so that people spread over the teams. */
rt_seat rt_spare_bot(const rt_room *room);
/* For a player who has asked for none. */
int32_t rt_neediest_team(const rt_room *room);

/* ready.c: each does nothing without `ready` */
/* Leaves one true Lobby, and one Member for each player. */
void rt_ready_mend(rt_room *room);
/* Gives the seat a Member with its name. */
void rt_ready_seat(rt_room *room, rt_seat seat);
/* For a client that is new to the seat, unless the room is in its lobby. */
void rt_ready_brief(rt_room *room, rt_seat seat);
void rt_ready_brief_all(rt_room *room);
void rt_ready_cancel(rt_room *room);
void rt_ready_tick(rt_room *room);
/* In its place, for a tick that was dropped. */
void rt_ready_skip_tick(rt_room *room);
/* Whether the match has started without the player. */
bool rt_is_loading(rt_room *room, rt_seat seat);
/* Before and after the rules see a message. The first gives NULL, or why not. */
const char *rt_ready_refusal(const rt_room *room, uint32_t type);
void rt_ready_take(rt_room *room, rt_seat from, uint32_t type, const void *message);

/* custody.c: each does nothing without a host */
/* An entity of an owned type, or the state. */
typedef struct rt_holding {
    uint32_t type;
    const rt_type *record;
    void *value;
    rt_custody *custody;
} rt_holding;

/* By id, where 0 is the state. `value` is NULL if it is gone, and `record` if it was never owned.
 */
rt_holding rt_find_holding(rt_room *room, rt_id id);
/* Starts a new term if its owner has changed, or the rules have written what is the owner's. */
void rt_reconcile(rt_room *room, const rt_holding *holding);
/* The owner's writes so far are void, and its client takes the room's values. */
void rt_start_term(rt_room *room, const rt_holding *holding);
/* Likewise for all that the seat owns, or with RT_NO_SEAT for everything after a rollback. */
void rt_start_terms(rt_room *room, rt_seat seat);
/* For rt_custody. */
uint32_t rt_hash_writable(rt_room *room, const rt_type *record, const void *value);
bool rt_can_own(const rt_room *room, rt_seat seat);
/* The seat's client is there and on show. It takes the role from a host that is not. */
void rt_take_pulse(rt_room *room, rt_seat seat);
void rt_mend_host(rt_room *room);
void rt_mend_custody(rt_room *room);
/* A room without code keeps no hashes. Code that it is carried to needs them before it first runs.
 */
void rt_introduce_rules(rt_room *room);
/* Passes on the role, and what stays, of a seat that is leaving. */
void rt_bequeath(rt_room *room, rt_seat seat);

/* deeds.c */
void rt_take_deed(rt_room *room, rt_seat from, rt_bytes post, bool reliable);

/* asks.c */
/* Copies the request. */
void rt_add_ask(rt_asks *asks, rt_pending_ask ask);
/* -1 if it is not pending. */
int32_t rt_find_ask(const rt_asks *asks, uint64_t number);
void rt_take_stored_answer(rt_room *room, uint64_t number, rt_bytes bytes);
rt_ask rt_ask_to_append(rt_room *room, rt_bytes batch);
void rt_asks_free(rt_asks *asks);

/* timers.c */
void rt_timer_start(rt_timers *timers, rt_timer_state timer);
void rt_run_timers(rt_room *room, uint64_t until_ms);
/* Passes over the timer's next call. */
void rt_skip_timer(rt_room *room, rt_timer timer);
/* The running timers, oldest first: start `at` at 0, and call it once for each in the heap. */
const rt_timer_state *rt_next_timer(const rt_timers *timers, uint32_t *at);
void rt_timers_free(rt_timers *timers);

/* messages.c */
/* Decodes a client's post into `rules->incoming` and gives its type, or -1 and why not. An
 * `unreliable` one may come reliably, from a client with an older schema. */
int32_t rt_read_incoming(rt_room *room, rt_bytes post, bool reliable, rt_error *why);
void rt_handle_incoming(rt_room *room, rt_seat from, uint32_t type, bool reliable);
void rt_send_refusal(rt_room *room, rt_seat seat, uint32_t number, rt_reason reason,
                     rt_bytes detail);

/* Answers the seat's last reliable post, which was a deed. */
void rt_send_done(rt_room *room, rt_seat seat, rt_id id);

/* views.c */
/* True if a callback ran that may have changed the room. */
bool rt_update_views(rt_room *room);
void rt_view_scratch_free(struct rt_view_scratch *scratch);

/* history.c */
/* How many floats of history one entity of the type has. */
uint32_t rt_history_floats(const rt_schema *schema, const rt_entity_type *type);
void rt_record_history(rt_room *room);
/* For an entity that has been carried over. Where its past is unknown, it has stood still. */
void rt_carry_history(const rt_room *room, rt_pool *pool, uint32_t slot, const rt_room *old_room,
                      const rt_pool *old_pool, uint32_t old_slot);

/* events.c */
void rt_mend_room(rt_room *room);
/* Brings seats, values and views up to date, as the end of a tick does. */
void rt_settle_views(rt_room *room);
bool rt_replay_journal(rt_room *room, rt_bytes journal);

#endif
