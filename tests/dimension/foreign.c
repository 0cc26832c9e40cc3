#include "foreign.h"

#include "base/random.h"

#include <stdio.h>

enum { HEADER = 15 };

#define GET(Type, bytes, offset) (*(Type *)memcpy(&(Type){0}, (bytes) + (offset), sizeof(Type)))

static bool starts(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* ---- The network ---- */

static void post(Foreigner *foreigner, bool to_server, const uint8_t *bytes, size_t size)
{
    Stage *stage = foreigner->stage;
    for (int copies = 1 + (rt_random_unit(&stage->random) < stage->duplication); copies > 0;
         copies--) {
        uint64_t delay_ms = stage->delay_ms + rt_random_below(&stage->random, stage->jitter_ms + 1);
        if (rt_random_unit(&stage->random) >= stage->loss)
            RT_APPEND(stage->flying) = (Datagram){stage->sim->now_us + delay_ms * 1000, foreigner,
                                                  to_server, rt_duplicate(bytes, size), size};
    }
}

static void send_down(void *context, const rt_address *to, rt_bytes bytes)
{
    Stage *stage = context;
    assert_in_range(bytes.size, HEADER, 1024);
    for (uint32_t i = 0; i < stage->foreigner_count; i++) {
        Foreigner *foreigner = &stage->foreigners[i];
        if (memcmp(&foreigner->address, to, sizeof *to) != 0)
            continue;
        uint8_t type = bytes.data[4];
        uint64_t stamp_ms = GET(uint64_t, bytes.data, 5);
        /* These are never repeated as they are. */
        if (type == DESTROY || type == MOVE || type == VALIDATION)
            assert_true(stamp_ms > foreigner->newest_stamp_ms);
        if (type != PING && stamp_ms > foreigner->newest_stamp_ms)
            foreigner->newest_stamp_ms = stamp_ms;
        if (foreigner->losing[type])
            foreigner->losing[type]--;
        else
            post(foreigner, false, bytes.data, bytes.size);
        return;
    }
    stage->strays++;
}

static void name_host(void *context, const rt_address *client, char host[RT_HOST_TEXT_BYTES])
{
    (void)context, (void)client;
    rt_text_copy(host, RT_HOST_TEXT_BYTES, "127.0.0.1");
}

static uint64_t network_of(const void *address)
{
    return GET(uint32_t, (const uint8_t *)address, 0);
}

rt_address address_of(uint32_t network, uint32_t port)
{
    rt_address address = {0};
    memcpy(address.bytes, (uint32_t[]){network, port}, 8);
    return address;
}

/* ---- Sending ---- */

static uint64_t clock_ms(const Foreigner *foreigner)
{
    return RT_SIM_UNIX_MS + foreigner->stage->sim->now_us / 1000 +
           (uint64_t)foreigner->clock_ahead_ms;
}

static void send_stamped(Foreigner *foreigner, uint8_t type, uint64_t stamp_ms, const void *payload,
                         size_t size)
{
    uint8_t bytes[1024];
    memcpy(bytes, &(uint32_t){(uint32_t)(HEADER + size)}, 4);
    bytes[4] = type;
    memcpy(bytes + 5, &stamp_ms, 8);
    memcpy(bytes + 13, &(uint16_t){(uint16_t)size}, 2);
    memcpy(bytes + HEADER, payload, size);
    post(foreigner, true, bytes, HEADER + size);
    if (type != PING && type != VALIDATION)
        memcpy(foreigner->last_sent, bytes, foreigner->last_sent_size = HEADER + size);
}

void send_packet(Foreigner *foreigner, uint8_t type, const void *payload, size_t size)
{
    send_stamped(foreigner, type, clock_ms(foreigner), payload, size);
}

void repeat_last(Foreigner *foreigner)
{
    post(foreigner, true, foreigner->last_sent, foreigner->last_sent_size);
}

void send_event(Foreigner *foreigner, uint8_t kind, const char *text)
{
    char payload[256];
    send_packet(foreigner, EVENT, payload,
                (size_t)snprintf(payload, sizeof payload, "%c%s", kind, text));
}

void command(Foreigner *foreigner, const char *text)
{
    send_event(foreigner, 1, text);
    run_ms(foreigner->stage, 300);
}

void send_move(Foreigner *foreigner, uint32_t id, float dx, float dy)
{
    struct {
        uint32_t id, junk[2];
        float dx, dy;
    } payload = {id, {0xffffffff, 0x7f800000}, dx, dy}; /* not a number, and infinity */
    send_packet(foreigner, MOVE, &payload, sizeof payload);
}

void press(Foreigner *foreigner, float dx, float dy)
{
    for (uint32_t i = 0; i < foreigner->things.count; i++)
        if (starts(foreigner->things.items[i].prefab, "player"))
            send_move(foreigner, foreigner->things.items[i].id, dx, dy);
}

void shoot(Foreigner *foreigner, const char *size)
{
    for (uint32_t i = 0; i < foreigner->things.count; i++) {
        char text[64];
        snprintf(text, sizeof text, "laser:shoot=%s=%u", size, foreigner->things.items[i].id);
        if (starts(foreigner->things.items[i].prefab, "player"))
            send_event(foreigner, 3, text);
    }
}

/* ---- The screen ---- */

static bool is_ship(const Thing *thing)
{
    return starts(thing->prefab, "player") || starts(thing->prefab, "ally");
}

static void remove_thing(Foreigner *foreigner, Thing *thing)
{
    Thing *end = foreigner->things.items + --foreigner->things.count;
    memmove(thing, thing + 1, (size_t)(end - thing) * sizeof *thing);
}

static Thing *first_with_id(const Foreigner *foreigner, uint32_t id)
{
    for (uint32_t i = 0; i < foreigner->things.count; i++)
        if (foreigner->things.items[i].id == id)
            return &foreigner->things.items[i];
    return NULL;
}

static void create(Foreigner *foreigner, const uint8_t *bytes)
{
    static const char known[] =
        " player ally Laser LaserMedium LaserLarge LaserFull RedShip Bullet floor_0 floor_1 "
        "floor_2 floor_middle floor_high reactor door ramp Explosion ";
    Thing thing = {.id = GET(uint32_t, bytes, 15),
                   .x = GET(float, bytes, 19),
                   .y = GET(float, bytes, 23),
                   .scale_y = GET(float, bytes, 31)};
    RT_SET_TEXT(thing.prefab, (const char *)bytes + 35);
    char word[32];
    snprintf(word, sizeof word, " %s ", thing.prefab);
    assert_contains(known, word);
    assert_in_range(thing.id, 1, 4999);
    if (!starts(thing.prefab, "Explosion"))
        foreigner->highest_id = RT_MAX(foreigner->highest_id, thing.id);
    RT_APPEND(foreigner->things) = thing;
    foreigner->has_fonts = true;
}

static void move(Thing *thing, const uint8_t *bytes)
{
    bool is_bullet = starts(thing->prefab, "Bullet");
    if (!is_ship(thing) && !is_bullet && !starts(thing->prefab, "RedShip"))
        return;
    thing->x = GET(float, bytes, 19);
    thing->y = GET(float, bytes, 23);
    if (is_ship(thing) || (is_bullet && thing->dx == 0 && thing->dy == 0)) {
        thing->dx += GET(float, bytes, 27);
        thing->dy += GET(float, bytes, 31);
    }
}

static void update(Foreigner *foreigner, const char *text)
{
    const char *last_colon = strrchr(text, ':');
    if (starts(text, "scene:")) {
        RT_SET_TEXT(foreigner->scene, text + 6);
        foreigner->things.count = 0;
        foreigner->has_fonts = false;
        foreigner->scenes++;
    } else if (starts(text, "state:") && starts(foreigner->scene, "menu")) {
        snprintf(foreigner->code, sizeof foreigner->code, "%.*s", (int)(last_colon - text - 6),
                 text + 6);
        foreigner->count = (int)strtol(last_colon + 1, NULL, 10);
    } else if (starts(text, "room:")) {
        char join[32];
        RT_SET_TEXT(foreigner->redirect, text);
        snprintf(join, sizeof join, "join=%s", last_colon + 1);
        send_event(foreigner, 1, join);
    } else if (starts(text, "entity")) {
        RT_SET_TEXT(foreigner->console, text);
    }
}

static void take_ping(Foreigner *foreigner, const uint8_t *bytes)
{
    uint64_t now_ms = clock_ms(foreigner);
    if (GET(uint64_t, bytes, 15) != 0) {
        foreigner->latency_ms = now_ms - GET(uint64_t, bytes, 5);
        foreigner->echoes++;
    } else if (!foreigner->is_silent) {
        send_stamped(foreigner, PING, GET(uint64_t, bytes, 5), &now_ms, sizeof now_ms);
    }
}

/* `bytes` has a zero byte after it. */
static void receive(Foreigner *foreigner, const uint8_t *bytes, size_t size)
{
    uint8_t type = bytes[4];
    assert_int_equal(GET(uint32_t, bytes, 0), size);
    assert_true(type <= VALIDATION || foreigner->knows_custom_types);
    foreigner->received[type]++;
    if (type == PING)
        take_ping(foreigner, bytes);
    if (type == PING || type == VALIDATION)
        return;
    memcpy(foreigner->last, bytes, foreigner->last_size = size);
    bool is_gate_open = foreigner->latency_ms < 600;
    Thing *thing =
        type == DESTROY || type == MOVE ? first_with_id(foreigner, GET(uint32_t, bytes, 15)) : NULL;
    if (type == HI_CLIENT) {
        require(starts(foreigner->scene, "menu"), "a HiClient outside the menu blocks the client");
        foreigner->is_connected = true;
    } else if (is_gate_open && type == CREATE) {
        create(foreigner, bytes);
    } else if (is_gate_open && type == DESTROY && thing) {
        remove_thing(foreigner, thing);
    } else if (is_gate_open && type == MOVE && thing) {
        move(thing, bytes);
    } else if (is_gate_open && type == UPDATE) {
        update(foreigner, (const char *)bytes + 19);
    }
    if (foreigner->acknowledges && !foreigner->is_silent)
        send_packet(foreigner, VALIDATION, bytes + 4, 9);
}

static void animate(Foreigner *foreigner, float dt)
{
    for (uint32_t i = foreigner->things.count; i-- > 0;) {
        Thing *thing = &foreigner->things.items[i];
        char first = thing->prefab[0];
        float speed = first == 'B' ? 500 : 600;
        float drift = first == 'L' ? 1000 : first == 'R' ? -100 : strchr("frd", first) ? -50 : 0;
        thing->x += (thing->dx * speed + drift) * dt;
        thing->y += thing->dy * speed * dt;
        thing->age_s += dt;
        if (first == 'E' && thing->age_s > 0.6F)
            remove_thing(foreigner, thing);
    }
    uint64_t now_us = foreigner->stage->sim->now_us;
    if (foreigner->is_pinging && !foreigner->is_silent && now_us >= foreigner->ping_due_us) {
        send_packet(foreigner, PING, &(uint64_t){0}, 8);
        foreigner->ping_due_us = now_us + 500000;
    }
}

uint32_t count_things(const Foreigner *foreigner, const char *prefab)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < foreigner->things.count; i++)
        count += starts(foreigner->things.items[i].prefab, prefab);
    return count;
}

Thing *find_thing(const Foreigner *foreigner, const char *prefab)
{
    uint32_t i = 0;
    while (i < foreigner->things.count && !starts(foreigner->things.items[i].prefab, prefab))
        i++;
    require(i < foreigner->things.count, "there is no %s on screen", prefab);
    return &foreigner->things.items[i];
}

/* ---- The stage ---- */

static void forbid_clamping(rt_sim *sim, const char *line)
{
    (void)sim;
    require(!strstr(line, "is clamped"), "the room logged: %s", line);
}

Stage *open_stage(const rt_game *game, const void *adapter, uint64_t seed)
{
    rt_error error;
    Stage *stage = RT_NEW(Stage, 1);
    stage->random = seed;
    stage->delay_ms = 10;
    stage->sim = rt_sim_create(&(rt_sim_desc){.seed = seed, .workers = 2});
    stage->sim->log = forbid_clamping;
    require(rt_sim_add_game(stage->sim, game, &error) == RT_OK, "%s", error.text);
    stage->schema = rt_schema_parse(rt_bytes_of_text(game->schema), "schema", &error);
    rt_dialect_desc desc = {stage->schema, adapter, rt_sim_client_source(stage->sim), &stage->stats,
                            PORT};
    rt_dimension_io io = {stage, send_down, name_host, network_of, RT_SIM_UNIX_MS, seed};
    stage->dimension = rt_dimension_create(&desc, &io, &error);
    require(stage->dimension, "%s", error.text);
    return stage;
}

void close_stage(Stage *stage)
{
    rt_dimension_destroy(stage->dimension);
    assert_int_equal(stage->stats.connections, 0);
    rt_sim_destroy(stage->sim);
    rt_schema_destroy(stage->schema);
    for (uint32_t i = 0; i < stage->flying.count; i++)
        free(stage->flying.items[i].bytes);
    for (uint32_t i = 0; i < stage->foreigner_count; i++)
        free(stage->foreigners[i].things.items);
    free(stage->flying.items);
    free(stage);
}

static void deliver(Stage *stage)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < stage->flying.count; i++) {
        Datagram datagram = stage->flying.items[i];
        if (datagram.due_us > stage->sim->now_us) {
            stage->flying.items[kept++] = datagram;
            continue;
        }
        if (datagram.to_server)
            rt_dimension_receive(stage->dimension, &datagram.foreigner->address,
                                 (rt_bytes){datagram.bytes, datagram.size});
        else
            receive(datagram.foreigner, datagram.bytes, datagram.size);
        free(datagram.bytes);
    }
    stage->flying.count = kept;
}

void run_ms(Stage *stage, uint32_t ms)
{
    enum { STEP_MS = 5 };
    for (uint32_t passed = 0; passed < ms; passed += STEP_MS) {
        rt_sim_run(stage->sim, STEP_MS * 1000ULL);
        for (uint32_t i = 0; i < stage->foreigner_count; i++)
            animate(&stage->foreigners[i], STEP_MS / 1000.0F);
        deliver(stage);
        if (rt_dimension_deadline(stage->dimension) <= stage->sim->now_us)
            rt_dimension_run(stage->dimension);
    }
}

Foreigner *add_foreigner(Stage *stage)
{
    require(stage->foreigner_count < MAX_FOREIGNERS, "too many foreigners");
    Foreigner *foreigner = &stage->foreigners[stage->foreigner_count++];
    *foreigner = (Foreigner){.stage = stage,
                             .address = address_of(RT_THIS_MACHINE, stage->foreigner_count),
                             .acknowledges = true,
                             .scene = "menu",
                             .latency_ms = 500};
    return foreigner;
}

Foreigner *connect_foreigner(Stage *stage)
{
    Foreigner *foreigner = add_foreigner(stage);
    foreigner->is_pinging = true;
    /* The server pings only those whose handshake is complete. */
    for (int tries = 0; foreigner->received[PING] == 0; tries++) {
        require(tries < 30, "it never connected");
        send_packet(foreigner, HI_SERVER, "", 0);
        run_ms(stage, 600);
    }
    return foreigner;
}

void enter_room(Foreigner *foreigner, const char *text)
{
    foreigner->count = 0;
    for (int tries = 0; foreigner->count == 0; tries++) {
        require(tries < 30, "`%s` gave only `%s`", text, foreigner->code);
        command(foreigner, text);
    }
}

void join_friend(Foreigner *foreigner, const Foreigner *host)
{
    char text[32];
    snprintf(text, sizeof text, "join=%s", host->code);
    enter_room(foreigner, text);
}
