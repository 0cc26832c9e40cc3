#include "teller.h"

#include <stdlib.h>
#include <string.h>

enum { SEATS = 16, TICKS_PER_S = 30, UNASKED = -1 };

static volatile int endless = 1;

static void tick(rt_room *room)
{
    int64_t ticks = State_of(room)->ticks++;
    int64_t per_s = Options_of(room)->scores_per_s;
    for (int64_t i = ticks * per_s / TICKS_PER_S; i < (ticks + 1) * per_s / TICKS_PER_S; i++)
        if (*rt_player(room, (rt_seat)(i % SEATS)))
            rt_submit_score(room, "Highest", (rt_seat)(i % SEATS),
                            ticks * 1000 + rt_random_int(room, 0, 999), UNASKED);
}

static void count(rt_room *room, rt_seat seat, const Count *message)
{
    (void)seat;
    rt_add_to_counter(room, RT_WHOLE_GAME, "total", message->amount, message->number);
}

static void score(rt_room *room, rt_seat seat, const Score *message)
{
    rt_submit_score(room, message->board, seat, message->score, message->number);
}

static void call(rt_room *room, rt_seat seat, const Call *message)
{
    (void)seat;
    size_t size = strlen(message->body);
    char *body = calloc(size + (size_t)message->padding + 1, 1);
    memcpy(body, message->body, size + 1);
    memset(body + size, ' ', (size_t)message->padding);
    rt_call_backend(room, message->path, message->posts ? body : NULL, message->number);
    free(body);
}

static void answer(rt_room *room, const rt_answer *given)
{
    if (given->tag == UNASKED) {
        State_of(room)->answers++;
        State_of(room)->failures += given->outcome == RT_OUTCOME_FAILED;
        return;
    }
    Told told = {
        .number = given->tag, .amount = (int32_t)given->amount, .size = (int32_t)given->body_size};
    RT_SET_TEXT(told.error, given->error);
    RT_SET_TEXT(told.body, given->body);
    Told_send(room, rt_to_all(), &told);
}

static void arrange(rt_room *room, rt_seat seat, const Arrange *request, ArrangeReply *reply)
{
    (void)seat, (void)reply;
    State_of(room)->flaw = request->flaw;
    RT_SET_TEXT(State_of(room)->motto, request->motto);
}

static void describe(rt_room *room)
{
    const State *state = State_of(room);
    if (state->flaw == Flaw_silent)
        return;
    if (state->flaw != Flaw_unnamed)
        rt_document(room, "motto.json");
    rt_print(room, "{\"price\": 1.50, \"motto\": ");
    rt_print_text(room, state->motto);
    rt_print(room, "}\n");
    rt_document(room, state->flaw == Flaw_path    ? state->motto
                      : state->flaw == Flaw_twice ? "motto.json"
                                                  : "list of one.json");
    rt_print(room, state->flaw == Flaw_broken ? "[1,]" : "[1]");
    if (state->flaw == Flaw_crash)
        abort();
    for (int i = 0; state->flaw == Flaw_endless && i < 40; i++)
        rt_print(room, "%*s", 1 << 20, "");
    while (state->flaw == Flaw_hang && endless)
        continue;
}

RT_GAME(.tick = tick, .answer = answer, .describe = describe, .on_Count = count, .on_Score = score,
        .on_Call = call, .on_Arrange = arrange)
