/* The input is steps: clients that join in any way, and what befalls them and the node. A private
 * room and one with a password stay closed to them, and in the end the lobby holds nothing. */
#include "fuzz/lobby_world.h"

#include "client/core.h"

enum { MAX_STEPS = 24, OWNERS = 2, TEXT_BYTES = 32 };
enum step { JOIN, JOIN_TOO, RAW_JOIN, WAIT, LEAVE, HANG_UP, CRASH, MOVE };

/* Mostly one that means something, and otherwise the input's own bytes. */
static const char *take_text(rt_reader *in, const char *const usual[2], char space[TEXT_BYTES])
{
    uint64_t choice = rt_read_bits(in, 4);
    if (choice < 15)
        return choice < 11 ? NULL : usual[choice % 2];
    memset(space, 0, TEXT_BYTES);
    for (uint64_t i = 0, size = rt_read_bits(in, 5); i < size; i++)
        space[i] = (char)rt_read_bits(in, 8);
    return space;
}

static void join(rt_sim *sim, rt_reader *in, const rt_client *other, bool is_owner)
{
    rt_client_desc desc = {.game = "g", .how = rt_read_bits(in, 3) % (RT_WATCH_ROOMS + 1)};
    desc.transport = RT_TRANSPORT_UDP + rt_read_bits(in, 1);
    desc.spectate = rt_read_bits(in, 3) == 7;
    desc.is_private = rt_read_bits(in, 3) == 7;
    const char *code =
        is_owner ? rt_client_room_code(sim->clients.items[0]->client) : rt_client_room_code(other);
    const char *const usual[][2] = {{"i=1", "e=y,t=ab"},
                                    {"players<2", "r=0,i>=0"},
                                    {"one", "two"},
                                    {"a", "b"},
                                    {"us", "them"},
                                    {code, code},
                                    {rt_client_token(other), ""},
                                    {is_owner ? "" : rt_client_ticket(other), ""}};
    const char **texts[] = {&desc.options, &desc.filter, &desc.password, &desc.roles,
                            &desc.party,   &desc.code,   &desc.token,    &desc.instead_of};
    char spaces[RT_LENGTH(texts)][TEXT_BYTES];
    for (size_t i = 0; i < RT_LENGTH(texts); i++)
        *texts[i] = take_text(in, usual[i], spaces[i]);
    desc.party_size = desc.party ? 2 : 0;
    rt_sim_client *added = rt_sim_connect(sim, &desc, NULL);
    if (added && !is_owner && rt_read_bits(in, 4) == 15)
        added->client->join.nonce = other->join.nonce;
}

static void take_step(rt_sim *sim, rt_reader *in)
{
    enum step step = (enum step)rt_read_bits(in, 3);
    uint32_t detail = (uint32_t)rt_read_bits(in, 5);
    rt_sim_client *other = sim->clients.items[detail % sim->clients.count];
    bool is_owner = other->index < OWNERS;
    if (step <= JOIN_TOO) {
        join(sim, in, other->client, is_owner);
    } else if (step == RAW_JOIN) {
        uint8_t body[64];
        for (size_t i = 0; i < 2 * (size_t)detail; i++)
            body[i] = (uint8_t)rt_read_bits(in, 8);
        rt_lobby_take(
            sim->lobby, sim->now_us, 1,
            &(rt_memo){RT_MEMO_ASK, .key = sim->now_us, .body = {body, 2 * (size_t)detail}});
    } else if (step == WAIT) {
        rt_sim_run(sim, detail * 50000ULL);
    } else if (step == CRASH) {
        sim->workers[1 + detail % 2].outputs_to_live = 1 + detail / 2;
    } else if (step == MOVE) {
        rt_sim_move(sim, rt_client_room(other->client), 0);
    } else if (step == HANG_UP) {
        rt_sim_hang_up(other);
    } else if (!is_owner) {
        rt_client_leave(other->client);
    }
    rt_sim_run(sim, 1000);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    rt_reader in = rt_reader_of((rt_bytes){data, size});
    rt_sim *sim = start_lobby();
    rt_sim_connect(sim,
                   &(rt_client_desc){.game = "g", .password = "longer than any that the input has"},
                   NULL);
    rt_sim_connect(sim, &(rt_client_desc){.game = "g", .is_private = true}, NULL);
    rt_sim_run(sim, 10000);
    for (int i = 0; i < MAX_STEPS && rt_reader_ok(&in) && rt_bits_left(&in) >= 8; i++)
        take_step(sim, &in);
    rt_sim_run(sim, 1500000);

    for (uint32_t owner = 0; owner < OWNERS; owner++) {
        const rt_room *room = rt_sim_room(sim, rt_client_room(sim->clients.items[owner]->client));
        RT_ASSERT(room && room->last_serial == 1, "nobody else has had a seat");
    }
    for (uint32_t i = 0; i < sim->clients.count; i++)
        rt_sim_destroy_client(sim->clients.items[i]);
    rt_sim_run(sim, 90000000);
    const rt_lobby *lobby = sim->lobby;
    RT_ASSERT(lobby->directory.rooms.count + lobby->bookings.count + lobby->lines.count +
                      lobby->parties.count + lobby->waiters.count + lobby->watchers.count ==
                  0,
              "all is forgotten");
    rt_sim_destroy(sim);
    return 0;
}
