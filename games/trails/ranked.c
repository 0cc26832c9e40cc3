/* Ranked Trails: the same rides, for wallets that pay a play credit a round, on the ledger. */
#include "rules.h"

#include <string.h>

enum {
    RANKED_SIZE = 200,
    RANKED_BOTS = 8,
    FAUCET_CREDITS = 5,
    FAUCET_EVERY_S = 60,
    MAX_SHOWN_CREDITS = 999999,
    MS_PER_DAY = 86400000,
};

static const char credits[] = "credits";

bool pays_to_ride(rt_room *room, rt_seat seat)
{
    return Options_of(room)->ranked && !rt_is_bot(room, seat);
}

void admit_to_ranked(rt_room *room, const rt_applicant *applicant)
{
    const Options *options = Options_of(room);
    if (!options->ranked || applicant->is_spectator)
        return;
    if (strncmp(applicant->player, "sui:", strlen("sui:")) != 0)
        rt_reject(room, "a ranked room takes only players who have signed in with a wallet");
    /* Whoever makes a room chooses its options, and an emptier arena would be an easier one. */
    else if (options->size != RANKED_SIZE || options->bots != RANKED_BOTS)
        rt_reject(room, "a ranked room has a size of 200, and 8 bots");
}

/* ---- A round's player state ---- */

static Moment now(rt_room *room)
{
    uint64_t unix_ms = rt_created_ms(room) + rt_time_ms(room);
    return (Moment){(int32_t)(unix_ms / MS_PER_DAY), (int32_t)(unix_ms % MS_PER_DAY)};
}

static void follow_bike(rt_room *room, PlayerState *state, const Bike *bike)
{
    Cell cell = bike_cell(bike);
    Cell stride = ahead_of((Cell){0}, bike_heading(bike), bike->odometer > 0 ? CELLS_PER_S : 0);
    state->position = (Vector){cell.x, cell.y};
    state->velocity = (Vector){stride.x, stride.y};
    state->updated = now(room);
}

static void start_round(rt_room *room, rt_seat seat)
{
    spawn_bike(room, seat);
    rt_despawn(room, PlayerState_of(room, seat));
    PlayerState *state = PlayerState_spawn(room, seat);
    state->created = now(room);
    follow_bike(room, state, Bike_of(room, seat));
}

void update_player_states(rt_room *room)
{
    RT_EACH(PlayerState, state, room) {
        const Bike *bike = Bike_of(room, state->owner);
        if (bike && bike->odometer > 0) {
            follow_bike(room, state, bike);
            state->sequence++;
        }
    }
}

void end_round(rt_room *room, const Rider *rider, bool crashed)
{
    PlayerState *state = PlayerState_of(room, rider->owner);
    if (!state || state->exploded)
        return;
    state->exploded = crashed;
    rt_record_entity(room, state);
    if (crashed)
        rt_submit_score(room, "ranked", rider->owner, rider->earned, SCORE_TAG);
}

/* ---- Credits. Storage has the balance, as a wallet may sit in several rooms. ---- */

void open_purse(rt_room *room, rt_seat seat)
{
    Purse_spawn(room, seat);
    rt_add_to_counter(room, rt_player(room, seat), credits, 0, BALANCE_TAG);
}

void pay(rt_room *room, rt_seat from, const Pay *message)
{
    (void)message;
    Purse *purse = Purse_of(room, from);
    if (!purse)
        rt_reject(room, "rides are free in this room");
    else if (purse->paying || Bike_of(room, from))
        rt_reject(room, "this round is paid for");
    else
        purse->paying = rt_spend_from_counter(room, rt_player(room, from), credits, 1, PAY_TAG);
}

void refill(rt_room *room, rt_seat from, const Refill *message)
{
    (void)message;
    if (Purse_of(room, from))
        rt_top_up_counter(room, rt_player(room, from), credits, FAUCET_CREDITS, FAUCET_EVERY_S,
                          REFILL_TAG);
    else
        rt_reject(room, "rides are free in this room");
}

static void send_receipt(rt_room *room, const rt_answer *answer)
{
    Receipt receipt = {Verdict_refilled, FAUCET_EVERY_S};
    if (answer->outcome == RT_OUTCOME_FAILED)
        receipt = (Receipt){Verdict_failed, 0};
    else if (answer->tag == PAY_TAG)
        receipt = (Receipt){Verdict_no_credit, 0};
    else if (answer->outcome == RT_OUTCOME_CONFLICT)
        receipt = (Receipt){Verdict_too_soon, (int32_t)((answer->wait_ms + 999) / 1000)};
    Receipt_send(room, rt_to_seat(answer->seat), &receipt);
}

void settle_purse(rt_room *room, const rt_answer *answer)
{
    Purse *purse = answer->seat == RT_NO_SEAT ? NULL : Purse_of(room, answer->seat);
    bool is_done = answer->outcome == RT_OUTCOME_DONE;
    /* The seat that paid has gone, so the credit goes back. */
    if (answer->tag == PAY_TAG && is_done && !(purse && purse->paying)) {
        rt_add_to_counter(room, answer->player, credits, 1, BALANCE_TAG);
        return;
    }
    if (!purse)
        return;
    if (answer->outcome != RT_OUTCOME_FAILED)
        purse->credits =
            answer->amount < MAX_SHOWN_CREDITS ? (int32_t)answer->amount : MAX_SHOWN_CREDITS;
    if (answer->tag == PAY_TAG)
        purse->paying = false;
    if (answer->tag == PAY_TAG && is_done)
        start_round(room, answer->seat);
    else if (answer->tag == REFILL_TAG || !is_done)
        send_receipt(room, answer);
}
