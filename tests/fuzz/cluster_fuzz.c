/* The input is steps for one node of a cluster: clients join, and the registry says anything at
 * all, well formed or not. In the end the node holds nothing of its own. */
#include "fuzz/lobby_world.h"

#include "client/core.h"
#include "lobby/clustering.h"

enum { MAX_STEPS = 32, SELF = 1, NODES = 3 };
enum step { JOIN, NODE, CARD, ECHO, RAW, OUTCOMES, WAIT, TROUBLE };

/* The orders that have had no outcome, the last news in one, and the last image. */
typedef struct registry {
    rt_queue orders;
    rt_writer news, image;
} registry;

static void keep(rt_writer *out, rt_bytes bytes)
{
    out->bits = 0;
    rt_write_bytes(out, bytes.data, bytes.size);
}

static void take_order(void *context, const rt_order *order)
{
    registry *self = context;
    rt_queue_push(&self->orders, RT_BYTES_OF(*order));
    if (order->news.size > 0 && order->kind != RT_ORDER_BEAT)
        keep(&self->news, order->news);
    if (order->kind == RT_ORDER_IMAGE)
        keep(&self->image, order->more);
}

/* `odds` picks the verdicts. */
static void give_outcomes(rt_sim *sim, registry *self, uint32_t odds)
{
    for (size_t count = rt_queue_size(&self->orders) / sizeof(rt_order); count > 0;
         count--, odds /= 8) {
        rt_order order;
        memcpy(&order, rt_queue_from(&self->orders, 0).data, sizeof order);
        rt_queue_drop(&self->orders, sizeof order);
        rt_lobby_take_outcome(
            sim->lobby,
            &(rt_order_outcome){order.kind, order.subject,
                                odds % 8 % 6 == odds % 8 ? RT_VERDICT_DONE : odds % 8 - 5,
                                order.kind == RT_ORDER_TAKE ? rt_written(&self->image)
                                                            : (rt_bytes){0}});
    }
}

static void hear_node(rt_sim *sim, rt_writer *news, uint64_t id, bool is_draining)
{
    rt_node_card card;
    rt_lobby_describe_node(sim->lobby, &card);
    card.id = id;
    card.is_ready = true;
    card.is_draining = is_draining;
    card.load_us = 0;
    rt_write_node_card(news, &card);
    rt_lobby_hear(sim->lobby, rt_written(news));
}

static void hear_card(rt_sim *sim, rt_writer *news, rt_reader *in)
{
    rt_lobby_room *known = NULL;
    uint64_t choice = rt_read_bits(in, 2);
    RT_EACH_KNOWN_ROOM(room, sim->lobby)
        known = choice-- == 1 ? room : known;
    rt_room_card card = {
        {rt_read_bits(in, 2)},
        "g",
        {known ? known->entry.listing.id : 1 + rt_read_bits(in, 2), .open = {true, true}}};
    card.tenure.term = (uint32_t)rt_read_bits(in, 2);
    card.tenure.rested_ms = card.tenure.can_carry = rt_read_flag(in);
    card.tenure.code = rt_lobby_game(sim->lobby, 0)->code;
    card.tenure.has_landed = card.tenure.is_current = rt_read_flag(in);
    card.charter.id = card.listing.id;
    card.coming[0] = (uint16_t)rt_read_bits(in, 2);
    rt_write_room_card(news, card.tenure.term ? RT_NEWS_ROOM : RT_NEWS_OPEN, &card);
    rt_lobby_hear(sim->lobby, rt_written(news));
}

static void reach(rt_sim *sim, registry *self, rt_writer *news)
{
    rt_queue_clear(&self->orders);
    rt_lobby_reach_registry(sim->lobby, true);
    rt_lobby_hear(sim->lobby, rt_bytes_of_text("S"));
    hear_node(sim, news, SELF, false);
}

static void make_trouble(rt_sim *sim, registry *self, rt_writer *news, uint32_t detail)
{
    if (detail < 8) {
        rt_lobby_hear(sim->lobby,
                      rt_bytes_of_text(detail % 2 ? "D0000000000000002" : "D0000000000000003"));
    } else if (detail < 12) {
        rt_queue_clear(&self->orders);
        rt_lobby_reach_registry(sim->lobby, false);
    } else if (detail < 20) {
        reach(sim, self, news);
    } else if (detail < 26) {
        rt_lobby_drain_node(sim->lobby, 0);
    } else {
        sim->workers[1 + detail % 2].outputs_to_live = 1;
    }
}

static void take_step(rt_sim *sim, registry *self, rt_writer *news, rt_reader *in)
{
    enum step step = (enum step)rt_read_bits(in, 3);
    uint32_t detail = (uint32_t)rt_read_bits(in, 5);
    if (step == JOIN) {
        rt_sim_connect(sim,
                       &(rt_client_desc){.game = "g",
                                         .how = detail % (RT_WATCH_ROOMS + 1),
                                         .transport = RT_TRANSPORT_WEBSOCKET},
                       NULL);
    } else if (step == NODE) {
        hear_node(sim, news, SELF + detail % NODES, detail > 24);
    } else if (step == CARD) {
        hear_card(sim, news, in);
    } else if (step == ECHO) {
        keep(news, rt_written(&self->news));
        if (news->bits > 0 && detail > 15)
            news->data[rt_read_bits(in, 8) % (news->bits / 8)] = (uint8_t)rt_read_bits(in, 8);
        rt_lobby_hear(sim->lobby, rt_written(news));
    } else if (step == RAW) {
        rt_lobby_hear(sim->lobby, rt_read_span(in, 4 * (size_t)detail));
    } else if (step == OUTCOMES) {
        give_outcomes(sim, self, detail > 15 ? (uint32_t)rt_read_bits(in, 16) : 0);
    } else if (step == WAIT) {
        rt_sim_run(sim, detail * 50000ULL);
    } else {
        make_trouble(sim, self, news, detail);
    }
    rt_read_bits(in, (8 - in->at_bit % 8) % 8);
    rt_sim_run(sim, 1000);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    rt_reader in = rt_reader_of((rt_bytes){data, size});
    rt_sim *sim = start_lobby();
    registry self = {0};
    rt_writer news = {0};
    rt_lobby_join_cluster(sim->lobby,
                          &(rt_cluster_desc){SELF, "http://here", NULL, take_order, &self});
    reach(sim, &self, &news);
    for (int i = 0; i < MAX_STEPS && rt_reader_ok(&in) && rt_bits_left(&in) >= 8; i++)
        take_step(sim, &self, &news, &in);

    for (uint32_t i = 0; i < sim->clients.count; i++)
        rt_sim_destroy_client(sim->clients.items[i]);
    reach(sim, &self, &news);
    for (int i = 0; i < 4; i++) {
        rt_sim_run(sim, 16000000);
        give_outcomes(sim, &self, 0);
    }
    const rt_lobby *lobby = sim->lobby;
    RT_ASSERT(lobby->directory.rooms.count + lobby->players + lobby->bookings.count +
                      lobby->waiters.count + lobby->cluster->passed_asks.count +
                      lobby->cluster->takes + rt_queue_size(&lobby->chores) ==
                  0,
              "all is forgotten");
    rt_sim_destroy(sim);
    free(self.orders.data);
    free(self.news.data);
    free(self.image.data);
    free(news.data);
    return 0;
}
