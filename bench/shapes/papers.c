#include "papers.h"

#include <string.h>

#define LENGTH(list) ((int32_t)(sizeof(list).items / sizeof *(list).items))
#define ANY(room, list) (&(list).items[rt_random_int(room, 0, LENGTH(list) - 1)])

/* It fills most of the space, and one letter in ten takes two bytes. */
static void scribble(rt_room *room, char *text, int32_t space)
{
    char *end = text + rt_random_int(room, space * 3 / 4, space - 2);
    while (text < end)
        if (rt_random_chance(room, 0.1F))
            text = stpcpy(text, "é");
        else
            *text++ = (char)rt_random_int(room, 'a', 'z');
    *text = '\0';
}

static void fill(rt_room *room, Cell *cell)
{
    *cell = (Cell){rt_random_int(room, 0, 15), rt_random_float(room, 0, 100)};
}

static void create(rt_room *room)
{
    State *state = State_of(room);
    while ((int32_t)state->tiles.count < LENGTH(state->tiles))
        state->tiles.items[state->tiles.count++] = rt_random_int(room, 0, 255);
    while ((int32_t)state->log.count < LENGTH(state->log))
        scribble(room, state->log.items[state->log.count++], sizeof *state->log.items);
    for (char name[17]; (int32_t)state->scores.count < LENGTH(state->scores);) {
        scribble(room, name, sizeof name);
        State_scores_put(state, name);
    }
    for (Sheet *sheet; (sheet = Sheet_spawn(room, RT_NO_SEAT));) {
        scribble(room, sheet->body, sizeof sheet->body);
        while ((int32_t)sheet->cells.count < LENGTH(sheet->cells))
            fill(room, &sheet->cells.items[sheet->cells.count++]);
    }
}

static void tick(rt_room *room)
{
    State *state = State_of(room);
    for (rt_seat seat = 0; seat < 8; seat++)
        *ANY(room, state->tiles) = Input_of(room, seat)->tile;
    memmove(state->log.items, state->log.items + 1,
            sizeof state->log.items - sizeof *state->log.items);
    scribble(room, state->log.items[LENGTH(state->log) - 1], sizeof *state->log.items);
    ANY(room, state->scores)->value++;
    int32_t skipped = rt_random_int(room, 0, Sheet_MAX - 1);
    RT_EACH(Sheet, sheet, room)
        if (skipped-- == 0) {
            scribble(room, sheet->title, sizeof sheet->title);
            fill(room, ANY(room, sheet->cells));
            break;
        }
}

RT_GAME(.create = create, .tick = tick)
