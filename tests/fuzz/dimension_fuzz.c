/* Datagrams from two Dimension clients, and the time between them, against a whole server.
 *
 * Every input goes to the decoders. One that starts with 0xf0 or more goes on as a row of steps,
 * whose first bytes have the kind and, in the top bit, the client. */
#include "courier.h"
#include "dialects/dimension_packet.h"
#include "server/sim.h"

#include <roomtick/dimension.h>

#include <stdio.h>
#include <stdlib.h>

static void join(rt_room *room, rt_seat seat)
{
    Van_spawn(room, seat);
}

static void drive(Van *van, const Input *input, const Step *step)
{
    van->dx = input->dx;
    van->x = rt_clamp(van->x + (float)input->dx * 100 * step->dt, 0, 1000);
}

static void sign(rt_room *room, rt_seat from, const Parcel *parcel)
{
    Receipt receipt = {.weight = parcel->weight};
    RT_SET_TEXT(receipt.label, parcel->label);
    Receipt_send(room, rt_to_others(from), &receipt);
}

RT_GAME(.join = join, .steer_Van = drive, .on_Parcel = sign)

static void enter(rt_client *client)
{
    rt_dimension_load_scene(client, "road");
}

static void steer(rt_client *client, int32_t dx, int32_t dy)
{
    RT_ASSERT(abs(dx) <= 1 && abs(dy) <= 1, "a direction is clamped");
    rt_client_input(client, &(Input){dx});
}

static void hear(rt_client *client, uint8_t kind, const char *text)
{
    rt_dimension_tell(client, text);
    if (kind == 4)
        rt_dimension_finish(client);
}

static void draw(rt_client *client)
{
    RT_EACH_SEEN(Van, van, client)
        rt_dimension_show(client,
                          &(rt_dimension_sprite){.id = van->id,
                                                 .prefab = "van",
                                                 .kind = RT_PREFAB_STEERED,
                                                 .x = van->x,
                                                 .dx = (float)van->dx,
                                                 .speed = 100,
                                                 .is_own = van->owner == rt_client_seat(client)});
}

static const rt_dimension_adapter adapter = {.enter = enter,
                                             .steer = steer,
                                             .event = hear,
                                             .draw = draw,
                                             .last_scene = "depot",
                                             .last_prefab = "dust"};

typedef struct Caller {
    rt_dimension_packet heard[8]; /* the latest, without their tails */
    uint32_t heard_count;
    char join[16];
} Caller;

typedef struct World {
    rt_sim *sim;
    rt_dimension *dimension;
    rt_writer out;
    uint64_t stamp_ms;
    Caller callers[2];
} World;

static void send_down(void *context, const rt_address *to, rt_bytes bytes)
{
    Caller *caller = &((World *)context)->callers[to->bytes[0]];
    rt_dimension_packet *packet = &caller->heard[++caller->heard_count % RT_LENGTH(caller->heard)];
    RT_ASSERT(rt_dimension_read(bytes, packet), "the server sends only whole packets");
    if (packet->tail.size > 11 && memcmp(packet->tail.data, "room:", 5) == 0)
        snprintf(caller->join, sizeof caller->join, "join=%.6s",
                 packet->tail.data + packet->tail.size - 6);
}

static void name_host(void *context, const rt_address *client, char host[RT_HOST_TEXT_BYTES])
{
    (void)context, (void)client;
    rt_text_copy(host, RT_HOST_TEXT_BYTES, "localhost");
}

static uint64_t network_of(const void *address)
{
    (void)address;
    return RT_THIS_MACHINE;
}

static void send_bytes(World *world, uint8_t who, rt_bytes bytes)
{
    uint8_t *exact = rt_reallocate(rt_duplicate(bytes.data, bytes.size), bytes.size + !bytes.size);
    rt_dimension_receive(world->dimension, &(rt_address){{who}}, (rt_bytes){exact, bytes.size});
    free(exact);
}

static void send_up(World *world, uint8_t who, rt_dimension_packet packet)
{
    packet.stamp_ms = ++world->stamp_ms;
    send_bytes(world, who, rt_dimension_write(&world->out, &packet));
}

static void acknowledge(World *world, uint8_t who, uint32_t back)
{
    const Caller *caller = &world->callers[who];
    const rt_dimension_packet *heard =
        &caller->heard[(caller->heard_count - back) % RT_LENGTH(caller->heard)];
    send_up(world, who,
            (rt_dimension_packet){RT_DIMENSION_VALIDATION, .kind = heard->type,
                                  .other_ms = heard->stamp_ms});
}

static void command(World *world, uint8_t who, uint8_t which)
{
    const char *texts[] = {
        "join=rd", "start=N", world->callers[who].join, world->callers[!who].join, "create=pv",
        "leave=",  "end="};
    send_up(world, who,
            (rt_dimension_packet){RT_DIMENSION_EVENT, .kind = 1,
                                  .tail = rt_bytes_of_text(texts[which % RT_LENGTH(texts)])});
}

static void pass(World *world, uint32_t ms)
{
    rt_sim_run(world->sim, ms * 1000ULL);
    rt_dimension_run(world->dimension);
    RT_ASSERT(rt_dimension_deadline(world->dimension) > world->sim->now_us, "nothing stays due");
}

static void take_step(World *world, rt_reader *in)
{
    uint8_t head = (uint8_t)rt_read_bits(in, 8);
    uint8_t number = (uint8_t)rt_read_bits(in, 8);
    uint8_t who = head >> 7;
    uint8_t kind = head % 8;
    rt_bytes bytes = rt_bytes_of_text("");
    if (kind < 3 && rt_bits_left(in) > 0)
        bytes = rt_read_span(
            in, RT_MIN((size_t)(kind ? head / 8 % 16 * 2 : number), rt_bits_left(in) / 8));
    if (kind == 0)
        send_bytes(world, who, bytes);
    else if (kind == 1)
        send_up(world, who,
                (rt_dimension_packet){number % 13, .other_ms = number / 13, .tail = bytes});
    else if (kind == 2)
        send_up(world, who,
                (rt_dimension_packet){RT_DIMENSION_EVENT, .kind = number % 5, .tail = bytes});
    else if (kind == 3)
        send_up(world, who,
                (rt_dimension_packet){RT_DIMENSION_MOVE, .id = number / 4,
                                      .dx = (float)(number % 4 - 1)});
    else if (kind == 4)
        command(world, who, number);
    else if (kind == 5)
        pass(world, number * 8U);
    else
        acknowledge(world, who, number);
}

/* What is read is written again as the same bytes, but for the payload's size. */
static void decode(rt_bytes bytes)
{
    static rt_schema *schema;
    static rt_writer out;
    if (!schema)
        schema = rt_schema_parse(rt_bytes_of_text(COURIER_SCHEMA), "schema", NULL);
    rt_dimension_packet packet;
    if (rt_dimension_read(bytes, &packet)) {
        rt_bytes again = rt_dimension_write(&out, &packet);
        RT_ASSERT(again.size <= bytes.size && memcmp(again.data, bytes.data, 13) == 0 &&
                      memcmp(again.data + 15, bytes.data + 15, again.size - 15) == 0,
                  "a packet is written as it was read");
    }
    Parcel parcel;
    const rt_type *record = schema->messages.items[Parcel_TYPE].record;
    if (rt_dimension_read_fields(bytes, record, &parcel))
        RT_ASSERT(rt_dimension_write_fields(&out, record, &parcel).size == bytes.size,
                  "a message keeps its size");
}

static void play(rt_bytes steps)
{
    World world = {.sim = rt_sim_create(&(rt_sim_desc){.seed = 1})};
    rt_error error;
    rt_sim_add_game(world.sim, &rt_this_game, &error);
    rt_schema *schema = rt_schema_parse(rt_bytes_of_text(COURIER_SCHEMA), "schema", &error);
    rt_dialect_stats stats = {0};
    world.dimension = rt_dimension_create(
        &(rt_dialect_desc){schema, &adapter, rt_sim_client_source(world.sim), &stats, 8581},
        &(rt_dimension_io){&world, send_down, name_host, network_of, RT_SIM_UNIX_MS, 1}, &error);

    /* The first client is in a game, and the second has only been greeted. */
    for (uint8_t who = 0; who < 2; who++)
        send_up(&world, who, (rt_dimension_packet){.type = RT_DIMENSION_HI_SERVER});
    acknowledge(&world, 0, 0);
    for (uint8_t which = 0; which < 3; which++) {
        command(&world, 0, which);
        pass(&world, which < 2 ? 200 : 1);
    }
    RT_ASSERT(world.callers[0].join[0], "the first client was redirected");

    rt_reader in = rt_reader_of(steps);
    for (int count = 0; count < 100 && rt_bits_left(&in) >= 16; count++)
        take_step(&world, &in);

    rt_dimension_destroy(world.dimension);
    RT_ASSERT(stats.connections == 0, "every connection is counted once");
    rt_sim_destroy(world.sim);
    rt_schema_destroy(schema);
    free(world.out.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    decode((rt_bytes){data, size});
    if (size > 1 && data[0] >= 0xf0)
        play((rt_bytes){data + 1, size - 1});
    return 0;
}
