/* The rules. Assigning to a field replicates it. */
#include "mygame.h" /* generated from the schema */

enum { COLUMNS = 7, ROWS = 6, LINE = 4, BOT_THINKS_MS = 700, PAUSE_MS = 3000 };
enum { BOT_MOVES, NEXT_ROUND }; /* the timers */

static rt_seat seat_at(rt_room *room, int column, int row)
{
    RT_EACH(Disc, disc, room)
        if (disc->column == column && disc->row == row)
            return disc->seat;
    return RT_NO_SEAT;
}

static int height(rt_room *room, int column)
{
    int row = 0;
    while (seat_at(room, column, row) != RT_NO_SEAT)
        row++;
    return row;
}

static bool would_win(rt_room *room, rt_seat seat, int column)
{
    static const int directions[][2] = {{1, 0}, {0, 1}, {1, 1}, {1, -1}};
    int row = height(room, column);
    for (int i = 0; i < 4; i++) {
        int across = directions[i][0], up = directions[i][1], length = 1;
        for (int side = -1; side <= 1; side += 2)
            for (int n = side; seat_at(room, column + n * across, row + n * up) == seat; n += side)
                length++;
        if (length >= LINE)
            return true;
    }
    return false;
}

static void give_turn(rt_room *room, rt_seat seat)
{
    State_of(room)->turn = seat;
    if (rt_is_bot(room, seat))
        rt_after(room, BOT_THINKS_MS, BOT_MOVES, 0);
}

static void start_round(rt_room *room, rt_seat first)
{
    rt_despawn_all(room, Disc_TYPE);
    State_of(room)->phase = Phase_playing;
    give_turn(room, first);
}

static void drop(rt_room *room, rt_seat seat, int column)
{
    bool wins = would_win(room, seat, column);
    int row = height(room, column);
    Disc *disc = Disc_spawn(room, RT_NO_SEAT);
    disc->column = column;
    disc->row = row;
    disc->seat = seat;
    if (!wins && Disc_count(room) < Disc_MAX) {
        give_turn(room, 1 - seat);
        return;
    }
    State_of(room)->phase = wins ? Phase_won : Phase_drawn;
    Player_of(room, seat)->wins += wins;
    rt_after(room, PAUSE_MS, NEXT_ROUND, 0);
}

/* The schema has checked the column's range. All else is checked here. */
static void on_drop(rt_room *room, rt_seat from, const Drop *move)
{
    if (State_of(room)->phase != Phase_playing || State_of(room)->turn != from)
        rt_reject(room, "It is not your turn.");
    else if (height(room, move->column) == ROWS)
        rt_reject(room, "That column is full.");
    else
        drop(room, from, move->column);
}

/* A bot wins if it can, blocks if it must, and otherwise picks at random. */
static int choose_column(rt_room *room, rt_seat bot)
{
    int best = 0, most = 0;
    for (int column = 0; column < COLUMNS; column++) {
        int worth = rt_random_int(room, 1, 9) + 100 * would_win(room, bot, column) +
                    10 * would_win(room, 1 - bot, column);
        if (height(room, column) < ROWS && worth > most) {
            best = column;
            most = worth;
        }
    }
    return best;
}

/* A newcomer may have started another round since the timer was set. */
static void timer(rt_room *room, int32_t tag, uint32_t subject)
{
    (void)subject;
    const State *state = State_of(room);
    if (tag == NEXT_ROUND && state->phase != Phase_playing)
        start_round(room, 1 - state->turn);
    else if (tag == BOT_MOVES && state->phase == Phase_playing && rt_is_bot(room, state->turn))
        drop(room, state->turn, choose_column(room, state->turn));
}

static void join(rt_room *room, rt_seat seat)
{
    Player *player = Player_spawn(room, seat);
    RT_SET_TEXT(player->name, rt_is_bot(room, seat) ? "Bot" : rt_seat_name(room, seat));
    start_round(room, 0);
}

RT_GAME(.join = join, .timer = timer, .on_Drop = on_drop)
