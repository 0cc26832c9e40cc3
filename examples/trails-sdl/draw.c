#include "draw.h"

#include "rules.h"

enum { MARGIN = 16, ARENA = HEIGHT - 2 * MARGIN, GRID_CELLS = 20, ROW = 44 };

static const uint32_t night = 0x070b16;
static const uint32_t grid = 0x121d36;
static const uint32_t wall = 0x3d5fa8;
static const uint32_t white = 0xffffff;

/* The same as in browsers. */
static uint32_t colour_of(rt_seat seat)
{
    static const uint32_t colours[] = {0x2ee6ff, 0xff8a24, 0xff3ea5, 0x8dff3a, 0xa970ff, 0xffe136,
                                       0xff4545, 0x2dffb8, 0x4d86ff, 0xff9fe5, 0xd9e6ff, 0xd9b17a};
    return colours[(uint32_t)seat % SDL_arraysize(colours)];
}

static void dip(SDL_Renderer *renderer, uint32_t colour, uint8_t alpha)
{
    SDL_SetRenderDrawColor(renderer, colour >> 16, colour >> 8 & 255, colour & 255, alpha);
}

/* Only across or down. */
static void line(SDL_Renderer *renderer, SDL_FPoint from, SDL_FPoint to, float width)
{
    SDL_FRect box = {SDL_min(from.x, to.x) - width / 2, SDL_min(from.y, to.y) - width / 2,
                     SDL_fabsf(to.x - from.x) + width, SDL_fabsf(to.y - from.y) + width};
    SDL_RenderFillRectF(renderer, &box);
}

static SDL_FPoint on_screen(const Options *options, float x, float y)
{
    float pixels = (float)ARENA / (float)options->size;
    return (SDL_FPoint){MARGIN + x * pixels, MARGIN + y * pixels};
}

static SDL_FPoint beyond(const Options *options, const Corner *corner, float cells)
{
    Cell stride = ahead_of((Cell){0, 0}, corner->heading, 1);
    return on_screen(options, (float)corner->x + (float)stride.x * cells,
                     (float)corner->y + (float)stride.y * cells);
}

static void draw_rulings(SDL_Renderer *renderer, const Options *options, int32_t every_cells,
                         float width)
{
    float size = (float)options->size;
    for (int32_t cell = 0; cell <= options->size; cell += every_cells) {
        float at = (float)cell;
        line(renderer, on_screen(options, at, 0), on_screen(options, at, size), width);
        line(renderer, on_screen(options, 0, at), on_screen(options, size, at), width);
    }
}

/* The odometer is interpolated, so the trail may reach a little ahead of its bike. */
static void draw_bike(SDL_Renderer *renderer, const Options *options, const Bike *bike, bool is_own)
{
    if (bike->trail.count == 0)
        return;
    const Corner *corners = bike->trail.items;
    float odometer = SDL_max(bike->odometer, 0);
    SDL_FPoint head = beyond(options, corners, 0);
    for (uint32_t i = 0; i < bike->trail.count && (float)corners[i].odometer <= odometer; i++) {
        float end = i + 1 < bike->trail.count ? (float)corners[i + 1].odometer : odometer;
        SDL_FPoint start = beyond(options, &corners[i], 0);
        head = beyond(options, &corners[i], SDL_min(end, odometer) - (float)corners[i].odometer);
        dip(renderer, colour_of(bike->owner), 40);
        line(renderer, start, head, 9);
        dip(renderer, colour_of(bike->owner), 255);
        line(renderer, start, head, 3);
    }
    if (bike->odometer < 0)
        line(renderer, head, beyond(options, corners, 5), 1); /* where it will go */
    dip(renderer, colour_of(bike->owner), 110);
    line(renderer, head, head, is_own ? 22 : 12);
    dip(renderer, white, 255);
    line(renderer, head, head, 6);
}

/* In seven segments, which need no font. `at` is the top left of the last digit. */
static void draw_number(SDL_Renderer *renderer, SDL_FPoint at, uint32_t number)
{
    static const uint8_t lit[10] = {63, 6, 91, 79, 102, 109, 125, 7, 127, 111};
    static const SDL_FPoint joints[] = {{0, 0}, {9, 0}, {9, 9}, {9, 18}, {0, 18}, {0, 9}, {0, 0}};
    do {
        for (int segment = 0; segment < 7; segment++) {
            SDL_FPoint from = joints[segment < 6 ? segment : 5];
            SDL_FPoint to = joints[segment < 6 ? segment + 1 : 2];
            if (lit[number % 10] >> segment & 1)
                line(renderer, (SDL_FPoint){at.x + from.x, at.y + from.y},
                     (SDL_FPoint){at.x + to.x, at.y + to.y}, 2);
        }
        at.x -= 16;
        number /= 10;
    } while (number > 0);
}

/* A person's swatch is solid and a bot's is faint. */
static void draw_score(SDL_Renderer *renderer, const Rider *rider, bool is_own)
{
    float y = MARGIN + ROW * ((float)rider->owner + 0.5F);
    if (is_own) {
        dip(renderer, grid, 255);
        line(renderer, (SDL_FPoint){HEIGHT + 20, y}, (SDL_FPoint){WIDTH - 36, y}, ROW - 4);
    }
    dip(renderer, colour_of(rider->owner), rider->robot ? 90 : 255);
    line(renderer, (SDL_FPoint){HEIGHT + 20, y}, (SDL_FPoint){HEIGHT + 20, y}, 16);
    dip(renderer, colour_of(rider->owner), 255);
    draw_number(renderer, (SDL_FPoint){WIDTH - 40, y - 9}, (uint32_t)rider->score);
}

void draw(SDL_Renderer *renderer, const rt_client *client)
{
    dip(renderer, night, 255);
    SDL_RenderClear(renderer);
    const Options *options = rt_client_options(client);
    if (options) {
        dip(renderer, grid, 255);
        draw_rulings(renderer, options, GRID_CELLS, 1);
        dip(renderer, wall, 255);
        draw_rulings(renderer, options, options->size, 3);
        RT_EACH_SEEN(Bike, bike, client)
            draw_bike(renderer, options, bike, bike->owner == rt_client_seat(client));
        RT_EACH_SEEN(Rider, rider, client)
            draw_score(renderer, rider, rider->owner == rt_client_seat(client));
    }
    SDL_RenderPresent(renderer);
}
