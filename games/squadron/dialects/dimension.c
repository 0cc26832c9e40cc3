/* Squadron for the R-Type client that speaks the Dimension protocol: its prefabs, scenes and keys.
 */
#include "../rules.h"

#include <roomtick/dimension.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const rt_game RT_GAME_SYMBOL;

enum { ATTACK = 3, LAST_LOOK_TICKS = 90 };

typedef struct Cockpit {
    Input input;
    bool is_aboard;
    double leaves_at_tick; /* 0 until the ending */
} Cockpit;

static uint32_t count_pilots(const rt_client *client)
{
    uint32_t count = 0;
    RT_EACH_SEEN(Pilot, pilot, client)
        count++;
    return count;
}

static void start(rt_client *client)
{
    Start_post(client, &(Start){0});
}

static bool has_started(const rt_client *client)
{
    return State_seen(client)->phase != Phase_gathering;
}

static void end(rt_client *client)
{
    Disband_post(client, &(Disband){0});
}

static void enter(rt_client *client)
{
    rt_dimension_load_scene(client, "multiplayer");
}

static void steer(rt_client *client, int32_t dx, int32_t dy)
{
    Cockpit *cockpit = rt_client_user(client);
    cockpit->input.dx = dx;
    cockpit->input.dy = dy;
    rt_client_input(client, &cockpit->input);
}

/* "laser:shoot=SIZE=ID" tells only of the release, so it becomes a tap with a claim. */
static void shoot(rt_client *client, uint8_t kind, const char *text)
{
    static const char *const sizes[Size_COUNT] = {"small", "medium", "large", "full"};
    char size[16];
    char id[5];
    char more;
    if (kind != ATTACK || sscanf(text, "laser:shoot=%15[^=]=%4[0-9]%c", size, id, &more) != 2 ||
        !rt_dimension_owns(client, (uint32_t)strtoul(id, NULL, 10)))
        return;
    Input *input = &((Cockpit *)rt_client_user(client))->input;
    input->claim = Size_full;
    while (input->claim != Size_small && strcmp(size, sizes[input->claim]) != 0)
        input->claim--;
    input->fire = true;
    rt_client_input(client, input);
    input->fire = false;
    rt_client_input(client, input);
}

static void explode(rt_client *client, uint32_t type, const void *message)
{
    const Explosion *explosion = message;
    if (type == Explosion_TYPE)
        rt_dimension_flash(client, "Explosion", explosion->x, explosion->y);
}

#define SHOW(entity, ...)                     \
    rt_dimension_show(client,                 \
                      &(rt_dimension_sprite){ \
                          .id = (entity)->id, .x = (entity)->x, .y = (entity)->y, __VA_ARGS__})

static void draw_field(rt_client *client)
{
    static const char *const lasers[Size_COUNT] = {"Laser", "LaserMedium", "LaserLarge",
                                                   "LaserFull"};
    static const char *const pieces[Piece_COUNT] = {
        "floor_0", "floor_1", "floor_2", "floor_middle", "floor_high", "reactor", "door"};
    RT_EACH_SEEN(Ship, ship, client) {
        bool is_own = ship->owner == rt_client_seat(client);
        SHOW(ship, .prefab = is_own ? "player" : "ally", .kind = RT_PREFAB_STEERED,
             .is_own = is_own, .dx = (float)ship->dx, .dy = (float)ship->dy, .speed = SHIP_SPEED);
    }
    /* After a reload, a value that this code does not know is -1. */
    RT_EACH_SEEN(Terrain, terrain, client)
        if (terrain->piece >= 0)
            SHOW(terrain, .prefab = pieces[terrain->piece], .scale_y = terrain->hangs ? -1 : 1,
                 .dx = -1, .speed = TERRAIN_SPEED);
    RT_EACH_SEEN(Laser, laser, client)
        if (laser->size >= 0)
            SHOW(laser, .prefab = lasers[laser->size], .dx = 1, .speed = LASER_SPEED);
    RT_EACH_SEEN(Enemy, enemy, client)
        SHOW(enemy, .prefab = "RedShip", .kind = RT_PREFAB_PLACED, .dx = -1, .speed = ENEMY_SPEED);
    RT_EACH_SEEN(Bullet, bullet, client)
        SHOW(bullet, .prefab = "Bullet", .kind = RT_PREFAB_AIMED, .dx = bullet->dx,
             .dy = bullet->dy, .speed = BULLET_SPEED);
}

/* The client has no place for a score but its console. */
static void tell_ending(rt_client *client, const State *state)
{
    char text[64];
    snprintf(text, sizeof text, "entity: the squadron has %s, with %d points",
             state->phase == Phase_won ? "won" : "lost", state->score);
    rt_dimension_tell(client, text);
}

static void draw(rt_client *client)
{
    Cockpit *cockpit = rt_client_user(client);
    const State *state = State_seen(client);
    if (!cockpit->leaves_at_tick && state->phase >= Phase_won) {
        cockpit->leaves_at_tick = rt_client_tick(client) + LAST_LOOK_TICKS;
        tell_ending(client, state);
    }
    if (!cockpit->is_aboard && rt_dimension_has_scene(client))
        cockpit->is_aboard = Aboard_post(client, &(Aboard){0}) == RT_OK;
    if (!cockpit->leaves_at_tick)
        draw_field(client);
    else if (rt_client_tick(client) >= cockpit->leaves_at_tick || state->phase < Phase_won)
        rt_dimension_finish(client);
}

RT_DIMENSION_ADAPTER(.memory_bytes = sizeof(Cockpit), .rules = &RT_GAME_SYMBOL,
                     .on.message = explode, .count = count_pilots, .start = start,
                     .has_started = has_started, .end = end, .enter = enter, .steer = steer,
                     .event = shoot, .draw = draw, .last_scene = "gameOver",
                     .last_prefab = "Explosion")
