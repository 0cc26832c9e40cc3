/* The rules. Assigning to a field replicates it. */
#include "mygame.h" /* generated from the schema */

enum { ARENA = 600, RADIUS = 16, REACH = 28, SPEED = 220, GRIP = 6 };

static void join(rt_room *room, rt_seat seat)
{
    Player *player = Player_spawn(room, seat);
    player->x = rt_random_float(room, RADIUS, ARENA - RADIUS);
    player->y = rt_random_float(room, RADIUS, ARENA - RADIUS);
    RT_SET_TEXT(player->name, rt_is_bot(room, seat) ? "Bot" : rt_seat_name(room, seat));
}

/* Runs on the server, and ahead of it in the owner's browser, so keys answer at once. */
static void steer(Player *player, const Input *input, const Step *step)
{
    float speed = input->dx && input->dy ? SPEED * 0.707F : SPEED;
    player->vx += (input->dx * speed - player->vx) * GRIP * step->dt;
    player->vy += (input->dy * speed - player->vy) * GRIP * step->dt;
    player->x = rt_clamp(player->x + player->vx * step->dt, RADIUS, ARENA - RADIUS);
    player->y = rt_clamp(player->y + player->vy * step->dt, RADIUS, ARENA - RADIUS);
}

static bool touches(const Player *player, const Gem *gem)
{
    float dx = gem->x - player->x, dy = gem->y - player->y;
    return dx * dx + dy * dy < REACH * REACH;
}

static void win(rt_room *room, const Player *winner)
{
    Won won = {0};
    RT_SET_TEXT(won.name, winner->name);
    Won_send(room, rt_to_all(), &won);
    RT_EACH(Player, player, room)
        player->score = 0;
}

/* Only the server decides who gets a gem. */
static void tick(rt_room *room)
{
    RT_EACH(Player, player, room)
        RT_EACH(Gem, gem, room)
            if (touches(player, gem)) {
                rt_despawn(room, gem);
                player->score += 1;
                if (player->score >= Options_of(room)->goal)
                    win(room, player);
            }
    while (Gem_count(room) < Gem_MAX) {
        Gem *gem = Gem_spawn(room, RT_NO_SEAT);
        gem->x = rt_random_int(room, REACH, ARENA - REACH);
        gem->y = rt_random_int(room, REACH, ARENA - REACH);
    }
}

static int toward(float distance)
{
    return (distance > RADIUS) - (distance < -RADIUS);
}

/* A bot chases one gem, and is slow to change its mind. */
static void think(rt_room *room, rt_seat seat, Input *input)
{
    if (!rt_random_chance(room, 0.15F))
        return;
    const Player *bot = Player_of(room, seat);
    int skipped = seat % Gem_MAX;
    RT_EACH(Gem, gem, room)
        if (skipped-- == 0)
            *input = (Input){.dx = toward(gem->x - bot->x), .dy = toward(gem->y - bot->y)};
}

RT_GAME(.join = join, .tick = tick, .think = think, .steer_Player = steer)
