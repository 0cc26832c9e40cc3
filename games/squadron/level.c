/* The level: five sectors of terrain and enemy formations. */
#include "rules.h"

#include <string.h>

enum { SECTOR_TICKS = 20 * TICKS_A_SECOND, COLUMN_WIDTH = 128, ENEMY_GAP_TICKS = 42 };
enum { FIRST_COLUMNS = FIELD_WIDTH / COLUMN_WIDTH + 1 };

/* A letter is a column, as in `letters`; a wide piece covers the spaces after it. */
/* clang-format off */
static const char ceiling[] = "                " "      01" "2m10h102" "R 01mh21" "D  0hm1R" " 2m10   ";
static const char ground[] =  "0120m1021m0h2101" "20m1R 02" "1h20m21h" "01R 2m0h" "D  1mh2R" " 1h02101";
/* clang-format on */
static const char letters[Piece_COUNT + 1] = "012mhRD";

static const struct {
    float width, height;
} shapes[Piece_COUNT] = {{128, 32}, {128, 32},  {128, 32},    {128, 64},
                         {128, 96}, {224, 192}, {364.8F, 192}};

typedef enum Formation {
    FILE_OF,  /* one behind another: a charged shot takes them all */
    WALL_OF,  /* one above another */
    STAIR_OF, /* each behind and below the last */
    WEDGE_OF, /* an arrowhead around its leader */
} Formation;

static const struct Wave {
    int32_t second;
    Formation formation;
    int32_t count, y;
} waves[] = {
    {2, FILE_OF, 1, 500},   {6, FILE_OF, 2, 300},  {11, FILE_OF, 3, 700},  {16, WALL_OF, 2, 420},
    {21, STAIR_OF, 3, 250}, {27, FILE_OF, 4, 620}, {32, WEDGE_OF, 3, 450}, {37, FILE_OF, 2, 280},
    {41, WALL_OF, 3, 380},  {46, FILE_OF, 4, 740}, {50, FILE_OF, 4, 260},  {55, WEDGE_OF, 5, 520},
    {61, STAIR_OF, 5, 300}, {67, FILE_OF, 4, 500}, {71, WALL_OF, 4, 330},  {76, WEDGE_OF, 5, 560},
    {81, FILE_OF, 4, 320},  {84, FILE_OF, 4, 700}, {88, STAIR_OF, 4, 380}, {92, WALL_OF, 4, 350},
    {96, WEDGE_OF, 7, 510},
};

static void lay_piece(rt_room *room, char letter, float x, bool hangs)
{
    const char *found = strchr(letters, letter);
    Terrain *terrain = found ? Terrain_spawn(room, RT_NO_SEAT) : NULL;
    if (!terrain)
        return;
    terrain->piece = (Piece)(found - letters);
    terrain->width = shapes[terrain->piece].width;
    terrain->height = shapes[terrain->piece].height;
    terrain->hangs = hangs;
    terrain->x = x;
    terrain->y = hangs ? 0 : FIELD_HEIGHT - terrain->height;
}

static void lay_column(rt_room *room, int32_t column, float x)
{
    _Static_assert(sizeof ceiling == sizeof ground, "both rows need every column");
    size_t at = (size_t)column % (sizeof ground - 1);
    lay_piece(room, ceiling[at], x, true);
    lay_piece(room, ground[at], x, false);
}

void lay_first_terrain(rt_room *room)
{
    for (int32_t column = 0; column < FIRST_COLUMNS; column++)
        lay_column(room, column, (float)(column * COLUMN_WIDTH));
}

static void send_wave(rt_room *room, const struct Wave *wave, int32_t ticks_in)
{
    for (int32_t member = 0; member < wave->count; member++) {
        int32_t rank = wave->formation == WALL_OF    ? 0
                       : wave->formation == WEDGE_OF ? (member + 1) / 2
                                                     : member;
        int32_t row = wave->formation == FILE_OF    ? 0
                      : wave->formation == WEDGE_OF ? (member % 2 ? -rank : rank)
                                                    : member;
        Enemy *enemy = ticks_in == rank * ENEMY_GAP_TICKS ? Enemy_spawn(room, RT_NO_SEAT) : NULL;
        if (enemy) {
            enemy->x = FIELD_WIDTH;
            enemy->y = (float)(wave->y + 90 * row);
        }
    }
}

int32_t level_ticks(const rt_room *room)
{
    return Options_of(room)->sectors * SECTOR_TICKS;
}

void unroll_level(rt_room *room, int32_t tick)
{
    /* In sixtieths of a pixel, so that columns meet exactly. */
    int32_t scrolled = tick * TERRAIN_SPEED;
    int32_t column_width = COLUMN_WIDTH * TICKS_A_SECOND;
    if (scrolled % column_width < TERRAIN_SPEED)
        lay_column(room, FIRST_COLUMNS - 1 + scrolled / column_width,
                   FIELD_WIDTH - (float)(scrolled % column_width) / TICKS_A_SECOND);
    for (size_t i = 0; tick < level_ticks(room) && i < sizeof waves / sizeof *waves; i++)
        send_wave(room, &waves[i], tick - waves[i].second * TICKS_A_SECOND);
}
