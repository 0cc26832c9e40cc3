/* A client's insides, and what the files of its core call in each other.
 *
 * Two schemas are in play: the server's, which is what travels, and the client's own, which is what
 * its program sees. They are one object unless the client is older or newer than the server. */
#ifndef RT_CLIENT_CORE_H
#define RT_CLIENT_CORE_H

#include "client/clock.h"
#include "client/connection.h"
#include "link/mail.h"
#include "link/units.h"
#include "room/deed.h"
#include "room/rules.h"
#include "sync/mirror.h"

#include <stdlib.h>

enum { RT_TICKET_TEXT_BYTES = 80 };

enum { RT_REMEMBERED_INPUTS = 9 }; /* as many of the largest as fit a loose unit */

/* A leaf that both schemas have. */
typedef struct rt_leaf_pair {
    const rt_leaf *theirs, *ours;
    uint32_t layer;
    uint32_t index; /* in the layer */
    uint32_t place; /* among the leaves of the server's record */
    bool is_local;  /* in an entity of this seat's: predicted, or written by the program */
} rt_leaf_pair;

/* What the program sees of one of the server's types, or of its state. */
typedef struct rt_view_table {
    const rt_type *record; /* NULL if the client's schema lacks it */
    uint32_t type;         /* in the client's schema */
    uint32_t max, words;
    char *values; /* of an owned type, as many again follow: each as it was last sent */
    /* `predicted` also marks what this seat writes; then come bits for those that were moving. */
    uint64_t *alive, *predicted;
    uint32_t *event_of; /* by slot: its place in `events`, if it is there */
    bool predicts;      /* own entities of this type */
    RT_ARRAY(rt_leaf_pair) pairs;
} rt_view_table;

typedef struct rt_view_event {
    uint32_t table, slot;
    uint64_t fields;
    bool is_spawn;
    rt_id launched_as;
} rt_view_event;

typedef struct rt_view {
    rt_view_table *tables; /* by the server's type */
    int32_t *table_of;     /* by the client's type; -1 for none */
    void *scratch;
    RT_ARRAY(rt_view_event) events;
    bool given_up; /* the predictor's, as of the last frame */
} rt_view;

typedef struct rt_sent_input {
    uint32_t tick, lag, size;
    bool must_arrive;    /* it changes a switch, and the server is not known to have it */
    uint32_t stream_end; /* of its copy in the link's stream */
    uint8_t bytes[RT_MAX_INPUT_BYTES];
} rt_sent_input;

typedef struct rt_inputs {
    void *wanted;
    void *pressed;       /* as of the first press since the last tick; its bools are the presses */
    void *next, *theirs; /* scratch space in each schema's layout */
    bool changed, has_press;
    double changed_at, pressed_at;            /* the picture's tick then */
    uint32_t tick;                            /* of the last input made */
    rt_sent_input sent[RT_REMEMBERED_INPUTS]; /* the last changes, oldest first */
    uint32_t sent_count, unsent_count;
    char *history; /* a ring by tick, of what the server will have decoded */
    uint32_t history_ticks;
    bool overflowed;                       /* `sent` has lost an entry that must arrive */
    uint32_t overflow_end;                 /* of that one's copy in the stream */
    uint32_t switches;                     /* of the last input made */
    uint32_t frame_bytes, receipted_bytes; /* on this connection */
    uint64_t receipted_us;
} rt_inputs;

/* What keeps one predicted leaf's picture from jumping. */
typedef struct rt_glide {
    float error; /* what corrections have left to smooth away */
    float bend;  /* the same for inputs that changed in the middle of a step */
    float move;  /* in the step that is on show */
} rt_glide;

/* An entity of this seat's that runs ahead of the server. */
typedef struct rt_prediction {
    uint32_t table, slot;
    uint32_t tick;          /* that `state` is the end of */
    uint32_t launched_tick; /* while the server has not confirmed it, and `launched` is set */
    bool jumped;            /* in the frame that is being applied */
    bool unchecked;         /* the last correction left it out */
    void *state;
    void *launched;    /* what the program sees until then */
    rt_glide *glides;  /* by leaf */
    float shown_part;  /* of the step after `tick` */
    uint64_t ended_us; /* once released: when it was first shown so */
} rt_prediction;

typedef RT_ARRAY(rt_prediction *) rt_predictions;

typedef struct rt_predictor {
    rt_predictions all;
    rt_predictions released; /* no longer this seat's, and gliding back to the picture's time */
    uint32_t corrected_tick, launches;
    uint32_t frame_tick; /* of the frame before the one that is being applied */
    int32_t stepping_team;
    bool launching;                    /* the step is being run for the first time */
    void *scratch, *discarded, *exact; /* each with room for any entity of either schema */
    uint64_t shown_us;
    uint32_t doubt; /* under new rules: rises with each correction, and sinks with time */
    bool given_up;  /* the room's steps are not the client's */
} rt_predictor;

/* The sending of what the program writes. */
typedef struct rt_writing {
    uint64_t due_us, pulse_due_us;
    uint32_t sequence;
    uint32_t barrier; /* the last post that no loose write may overtake */
    bool is_hidden;
} rt_writing;

/* What the lobby has said to a client without a seat. */
typedef struct rt_waiting {
    rt_queue notices; /* as blobs, until the next update */
    RT_ARRAY(rt_room_info) rooms;
    bool is_filling; /* with a whole list, which has each room once */
} rt_waiting;

struct rt_client {
    rt_client_callbacks on;
    void *user;
    rt_rules *rules;
    rt_schema *ours, *theirs;
    rt_join join; /* which owns its options and texts */
    rt_waiting lobby;
    char *room_code, *player; /* NULL until seated */
    rt_connection connection;
    uint64_t now_us;

    rt_status status, reported_status;
    rt_reason reason;
    char detail[RT_MAX_DETAIL_BYTES + 1];
    bool leaving, said_goodbye, ever_said_goodbye;
    rt_error error;

    bool has_ticket, was_seated;
    bool awaits_frame; /* the first of a connection */
    uint8_t ticket[RT_TICKET_BYTES];
    char ticket_text[RT_TICKET_TEXT_BYTES];
    rt_seat seat;
    uint32_t hold_ms;
    uint64_t code, first_code; /* hashes of the rules that the room runs, and ran at the join */
    uint32_t told_reloads, told_rollbacks, told_given_up;
    void *options;

    rt_outbox outbox;
    uint32_t number_base; /* a post's number among the seat's, less the program's for it */
    rt_queue requests;    /* the program's numbers of those that are not answered yet, in order */
    uint32_t last_lost;   /* in a rollback */
    rt_inbox inbox;
    uint32_t last_post; /* that the program has been given */
    /* Apart, because a callback may send while it holds what was delivered. */
    void *message, *converted, *incoming, *delivered;
    rt_writer encoded;
    rt_queue updates; /* as blobs, for a signer */

    rt_queue waiting; /* frames and posts that have arrived, until their time comes */
    uint32_t newest_tick;
    uint64_t frame_us;
    rt_queue correction;
    rt_mirror mirror;
    rt_view view;
    rt_clock clock;
    rt_inputs inputs;
    rt_predictor predictor;
    rt_writing writing;
    rt_client_stats stats;
};

/* Replaces scratch space. */
static inline void rt_renew(void **space, size_t size)
{
    free(*space);
    *space = rt_allocate(1, size);
}

/* client.c */
/* Ends the client for good; the first reason stands. */
void rt_client_close(rt_client *client, rt_reason reason, const char *detail);
void rt_client_write_ticket(rt_client *client);

/* seating.c */
bool rt_seating_take(rt_client *client, rt_bytes seated);
void rt_seating_take_code(rt_client *client, uint64_t code, bool with_schema);
/* Tells the program of what has happened to the room. */
void rt_seating_announce(rt_client *client);
/* Destroys a schema, unless the client still uses it. */
void rt_seating_release(rt_client *client, const rt_schema *schema);
/* Reads back, into the program's layout, a value that was encoded for another schema. */
void rt_seating_decode(rt_reader *in, const rt_type *from, const rt_type *ours, void *value);

static inline bool rt_is_cancelling(const rt_client *client)
{
    return client->leaving && client->status == RT_STATUS_WAITING && !client->was_seated;
}

/* lobby.c */
void rt_waiting_take(rt_client *client, rt_bytes notice);
void rt_waiting_deliver(rt_client *client);
void rt_waiting_free(rt_waiting *waiting);

/* session.c */
void rt_session_join(rt_client *client);
bool rt_session_receive(void *context, const rt_unit *unit);
/* Gives the program what is due, or with `everything` all that has arrived. */
void rt_session_deliver(rt_client *client, bool everything);
/* Whether it plays, or coasts through a short drop. */
bool rt_session_is_moving(const rt_client *client);
void rt_session_send(rt_client *client);
uint64_t rt_session_deadline(const rt_client *client);

/* posts.c */
/* Encodes again, for the server's schema, what waits in the `old` one. */
void rt_posts_translate(rt_client *client, const rt_schema *old);
/* For a seat that is new to the client, or rolled back: no earlier post will be answered. */
void rt_posts_renumber(rt_client *client, uint32_t server_has);
void rt_posts_refuse_lost(rt_client *client);
bool rt_posts_deliver(rt_client *client, rt_bytes post);

/* Sends `client->encoded`. `number` may be NULL. */
rt_result rt_posts_put(rt_client *client, bool reliable, bool awaits_answer, uint32_t *number);

/* In an owned record, `term` comes before `host`, or before `asker`, `owner` and `team`. */
static inline uint32_t rt_term_field(const rt_type *record, bool is_state)
{
    return record->field_count - (is_state ? 2 : 4);
}

/* owning.c */
/* At the start of an entity's or the state's term: takes the room's values, and holds on to them if
 * it is this seat's. */
void rt_owning_follow_term(rt_client *client, uint32_t index, uint32_t slot);
/* Whether the program may write: it plays, in a game that has a host. */
bool rt_owning_is_active(const rt_client *client);
/* Sends the writes and the pulse that are due. */
void rt_owning_update(rt_client *client);
/* `subject` is a spawn's type, or else an id. */
rt_result rt_owning_act(rt_client *client, rt_deed_verb verb, uint32_t subject, rt_seat to,
                        const void *fields, uint32_t *number);

/* view_tables.c */
/* Makes the mirror and the view for the server's schema. Of what was seen under an earlier one,
 * the types whose ids cannot have changed stay, and the rest is despawned. */
void rt_view_take_schema(rt_client *client);
void rt_view_free(rt_view *view, const rt_mirror *mirror);
/* Has the frame that is being applied look at every entity whose prediction may start or end. */
void rt_view_follow_predictor(rt_client *client);

/* view.c */
void rt_view_despawn(rt_client *client, uint32_t index, uint32_t slot);
void rt_view_apply_frame(rt_client *client);
/* Sets the smooth leaves for the picture's time. */
void rt_view_interpolate(rt_client *client);
/* Fills an entity's predicted leaves from the last frame. */
void rt_view_load_predicted(rt_client *client, uint32_t table, uint32_t slot, void *entity);

static inline void *rt_view_value(const rt_view_table *table, uint32_t slot)
{
    return table->values + (size_t)slot * table->record->size;
}

/* inputs.c */
void rt_inputs_init(rt_client *client);
void rt_inputs_free(rt_inputs *inputs);
/* At a new connection's first frame. If the clock `goes_on`, what the room lacks is sent again. */
void rt_inputs_restart(rt_client *client, bool goes_on);
void rt_inputs_translate(rt_client *client, const rt_schema *old);
bool rt_inputs_are_made(const rt_client *client);
/* Makes and sends the inputs and the receipt that are due. */
void rt_inputs_update(rt_client *client);
/* What was sent for the tick or, for the next one, what would be sent now. */
const void *rt_inputs_at(rt_client *client, uint32_t tick);

/* updates.c */
/* The update (see room/batch.h) is `head` and then `client->encoded`. */
void rt_note_update(rt_client *client, rt_bytes head);

/* predict.c */
void rt_predictor_free(rt_predictor *predictor);
/* Starts or ends an entity's prediction to match its owner. Gives the id of the launch that it
 * confirms, or 0. */
rt_id rt_predict_follow_owner(rt_client *client, uint32_t table, uint32_t slot, bool is_spawn,
                              bool jumped);
/* Despawns the launches that the server has not confirmed, and ends the gliding of the released. */
void rt_predict_forget_guesses(rt_client *client);
/* Takes back the verdict that the steps are not the room's, from the next frame on. */
void rt_predict_again(rt_client *client);
void rt_predict_after_frame(rt_client *client);
void rt_predict_correct(rt_client *client, rt_bytes correction);
/* Steps to the tick of the last input. */
void rt_predict_advance(rt_client *client, bool launching);
/* False if nothing is steered. */
bool rt_predict_hash(rt_client *client, uint32_t *hash);
void rt_predict_show(rt_client *client);

#endif
