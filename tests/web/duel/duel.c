#include "duel.h"

static void join(rt_room *room, rt_seat seat)
{
    Player *player = Player_spawn(room, seat);
    RT_SET_TEXT(player->name, rt_seat_name(room, seat));
    player->side = rt_team(room, seat);
}

static void on_advance(rt_room *room, rt_seat from, const Advance *message)
{
    (void)from, (void)message;
    State_of(room)->round++;
}

static void on_ban(rt_room *room, rt_seat from, const Ban *message)
{
    (void)message;
    rt_ban(room, from, 0, "asked for it", 0);
}

static void on_score(rt_room *room, rt_seat from, const Score *message)
{
    rt_submit_score(room, "points", from, message->points, 0);
}

static void answer(rt_room *room, const rt_answer *outcome)
{
    if (outcome->seat != RT_NO_SEAT)
        Scored_send(room, rt_to_seat(outcome->seat), &(Scored){0});
}

RT_GAME(.join = join, .answer = answer, .on_Advance = on_advance, .on_Ban = on_ban,
        .on_Score = on_score)
