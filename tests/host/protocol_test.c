/* Plays the two conversations of docs/protocol.md between a real client and a real host. Each must
 * say exactly what the document shows, and is given the document's bytes for what it hears. */
#include "base/testing.h"
#include "client/core.h"
#include "dots.h"
#include "server/hosting.h"
#include "server/usher.h"

#include <sodium.h>
#include <stdio.h>

static void join(rt_room *room, rt_seat seat)
{
    Dot *dot = Dot_spawn(room, seat);
    dot->x = 8;
    dot->coins = 5;
}

static void steer(Dot *dot, const Input *input, const Step *step)
{
    dot->x += (float)(input->dx * step->options->speed);
}

static void buy(rt_room *room, rt_seat from, const Buy *wanted, BuyReply *reply)
{
    Dot *dot = Dot_of(room, from);
    if (wanted->price > dot->coins || !RT_PUSH(dot->bag, wanted->price)) {
        rt_reject(room, "no");
        return;
    }
    dot->x = 40;
    reply->coins = dot->coins -= wanted->price;
}

RT_GAME(.join = join, .steer_Dot = steer, .on_Buy = buy);

/* ---- The document ---- */

static char document[100000];
static uint32_t blocks_used, blocks_wrong;

static rt_bytes golden(const char *name)
{
    static uint8_t bytes[RT_MAX_DATAGRAM_BYTES];
    char fence[64];
    snprintf(fence, sizeof fence, "```hex %s\n", name);
    const char *at = strstr(document, fence);
    size_t size = 0;
    for (at = at ? at + strlen(fence) : "`"; *at != '`'; at = strchr(at, '\n') + 1) {
        size_t more;
        assert_int_equal(sodium_hex2bin(bytes + size, sizeof bytes - size, at, strcspn(at, "#\n"),
                                        " ", &more, NULL),
                         0);
        size += more;
    }
    return (rt_bytes){bytes, size};
}

/* Gives the document's bytes. If they differ it shows the code's, and goes on with those. */
static rt_bytes expect(const char *name, rt_bytes made)
{
    rt_bytes shown = golden(name);
    blocks_used++;
    if (shown.size == made.size && memcmp(shown.data, made.data, made.size) == 0)
        return shown;
    blocks_wrong++;
    printf("the code's `%s` is:", name);
    for (size_t i = 0; i < made.size; i++)
        printf(" %02x", made.data[i]);
    printf("\n");
    return made;
}

/* ---- The two ends ---- */

static struct {
    rt_host *host;
    rt_board *board;
    rt_store *store;
    rt_lobby *lobby;
    rt_key_pair key;
    rt_usher usher;
    rt_queue to_host, to_lobby;
    rt_peer *peer;
    rt_client *client;
    rt_queue up, down;
    uint64_t now_us;
    uint8_t draws;
    int32_t coins;
    uint32_t refused_number;
} ends;

enum { CODE = 0xc0de };

static const rt_address address = {{1}};

/* The nth draw is the byte 0x10 * n, over and over. */
static void draw(void *const bytes, const size_t size)
{
    memset(bytes, 0x10 * ++ends.draws, size);
}

static bool send_up(void *context, int32_t path, rt_bytes bytes)
{
    (void)context, (void)path;
    rt_queue_push(&ends.up, bytes);
    return true;
}

static bool send_down(void *context, int stream, rt_bytes bytes)
{
    (void)context, (void)stream;
    rt_queue_push(&ends.down, bytes);
    return true;
}

static void send_datagram(void *context, const rt_address *to, rt_bytes bytes)
{
    (void)to;
    send_down(context, 0, bytes);
}

static void open_wire(void *context, rt_transport transport, uint32_t path, uint32_t place)
{
    (void)context, (void)transport, (void)path, (void)place;
}

static void tell_lobby(void *context, const rt_memo *memo)
{
    (void)context;
    rt_memo_push(&ends.to_lobby, memo);
}

static void tell_host(void *context, uint32_t route, const rt_memo *memo)
{
    (void)context, (void)route;
    rt_memo_push(&ends.to_host, memo);
}

static void keep(void *context, rt_bytes bytes)
{
    (void)context, (void)bytes;
}

static void shut_wire(void *context)
{
    (void)context;
}

static void close_stream(void *context, int stream)
{
    (void)context, (void)stream;
}

static void take_reply(rt_client *client, uint32_t number, uint32_t type, const void *reply)
{
    (void)client, (void)number, (void)type;
    ends.coins = ((const BuyReply *)reply)->coins;
}

static void take_refusal(rt_client *client, uint32_t number, rt_reason reason, const char *detail)
{
    (void)client;
    assert_int_equal(reason, RT_REASON_REJECTED);
    assert_string_equal(detail, "no");
    ends.refused_number = number;
}

static void start(bool udp)
{
    memset(&ends, 0, sizeof ends);
    ends.now_us = 1024000;
    ends.board = RT_NEW(rt_board, 1);
    rt_host_desc host = {.route = 1, .board = ends.board};
    host.io = (rt_host_io){NULL,       send_datagram, send_down, close_stream,
                           tell_lobby, keep,          NULL,      rt_network_of};
    memset(host.seed, 1, sizeof host.seed);
    rt_key_pair_init(&host.key, host.seed);
    ends.host = rt_host_create(&host);
    assert_int_equal(rt_host_add_code(ends.host, CODE, &rt_this_game, NULL), RT_OK);

    ends.key = host.key;
    ends.store = rt_store_open(&(rt_store_desc){0}, NULL);
    rt_lobby_desc lobby = {host.key, .store = ends.store, .io.tell = tell_host};
    memset(lobby.seed, 2, sizeof lobby.seed);
    ends.lobby = rt_lobby_create(&lobby);
    rt_lobby_add_worker(ends.lobby);
    assert_non_null(rt_lobby_add_edition(ends.lobby, CODE, DOTS_SCHEMA, false, NULL));
    ends.usher = (rt_usher){&ends.key, ends.lobby, .send = send_datagram};
    memcpy(ends.usher.seeds[1], host.seed, sizeof host.seed);

    rt_wire wire = {.has_udp = udp, .has_websocket = !udp, .paths = 1, .has_key = true};
    wire.nonce = 0x4040404040404040;
    wire.open = open_wire;
    wire.shut = shut_wire;
    wire.send = send_up;
    memcpy(wire.key, host.key.public_key, sizeof wire.key);
    rt_client_desc client = {.rules = &rt_this_game, .name = "Ada"};
    client.on = (rt_client_callbacks){.reply = take_reply, .refusal = take_refusal};
    ends.client = rt_client_create(&client, &wire, NULL);
    rt_client_update(ends.client, ends.now_us);
}

static int finish(void **state)
{
    (void)state;
    rt_client_destroy(ends.client);
    rt_host_destroy(ends.host);
    rt_lobby_destroy(ends.lobby);
    rt_store_close(ends.store);
    free(ends.board);
    free(ends.to_host.data);
    free(ends.to_lobby.data);
    free(ends.up.data);
    free(ends.down.data);
    return 0;
}

static void run_host(uint64_t after_us)
{
    ends.now_us += after_us;
    rt_memo memo;
    for (size_t size; (size = rt_memo_peek(&ends.to_lobby, &memo));
         rt_queue_drop(&ends.to_lobby, size))
        rt_lobby_take(ends.lobby, ends.now_us, 1, &memo);
    for (size_t size; (size = rt_memo_peek(&ends.to_host, &memo));
         rt_queue_drop(&ends.to_host, size))
        rt_host_take(ends.host, ends.now_us, &memo);
    while (rt_host_run(ends.host, ends.now_us))
        continue;
}

/* ---- Over UDP ---- */

static void datagram_up(const char *name)
{
    rt_bytes packet = expect(name, rt_queue_from(&ends.up, 0));
    if (packet.data[1] == 0)
        rt_usher_datagram(&ends.usher, ends.now_us, &address, packet);
    else
        rt_host_datagram(ends.host, ends.now_us, &address, packet);
    rt_queue_drop(&ends.up, rt_queue_size(&ends.up));
    run_host(0);
}

static void datagram_down(const char *name)
{
    rt_client_wire_data(ends.client, ends.now_us, 0, expect(name, rt_queue_from(&ends.down, 0)));
    rt_queue_drop(&ends.down, rt_queue_size(&ends.down));
    rt_client_update(ends.client, ends.now_us);
}

static void expect_plaintext(const char *name, const rt_queue *packet, size_t header_bytes,
                             const uint8_t *key)
{
    uint8_t plain[RT_MAX_DATAGRAM_BYTES];
    rt_bytes sealed = rt_queue_from(packet, header_bytes);
    assert_true(rt_decrypt(key, 0, (rt_bytes){0}, sealed, plain));
    expect(name, (rt_bytes){plain, sealed.size - RT_TAG_BYTES});
}

TEST(the_conversation_over_udp_is_the_documents)
{
    start(true);
    datagram_up("knock");
    datagram_down("gate");
    datagram_up("hello");
    datagram_down("welcome");
    const rt_seal *seal = &ends.client->connection.dialer.seal;
    expect("client-key", RT_BYTES_OF(seal->send_key));
    expect("server-key", RT_BYTES_OF(seal->receive_key));
    expect_plaintext("client-plaintext", &ends.up, 2 + RT_CONNECTION_ID_BYTES, seal->send_key);
    datagram_up("client-sealed");
    expect_plaintext("server-plaintext", &ends.down, 2, seal->receive_key);
    datagram_down("server-sealed");
    assert_int_equal(rt_client_seat(ends.client), 0);

    /* The host forgets a connection that has fallen silent. */
    run_host(6000000);
    run_host(0);
    rt_queue_drop(&ends.down, rt_queue_size(&ends.down));
    rt_host_datagram(ends.host, ends.now_us, &address, golden("client-sealed"));
    assert_true(rt_dialer_is_reset(&ends.client->connection.dialer,
                                   expect("reset", rt_queue_from(&ends.down, 0))));
}

/* ---- Over WebSocket. The client's clock is set by hand, so that tuning it changes no byte. ----
 */

/* Passes on the units up to the first of this kind, which must be as the document has it. */
static void pass_unit(rt_queue *from, rt_unit_kind kind, const char *name)
{
    for (bool found = false; !found;) {
        rt_reader in = rt_reader_of(rt_queue_from(from, 0));
        uint64_t head = rt_read_varint(&in);
        rt_read_span(&in, head / 16);
        require(rt_reader_ok(&in), "`%s` was not sent", name);
        found = head % 16 == kind;
        rt_bytes unit = {in.data, in.at_bit / 8};
        unit = found ? expect(name, unit) : unit;
        if (from == &ends.up)
            rt_host_stream_data(ends.peer, ends.now_us, unit);
        else
            rt_client_wire_data(ends.client, ends.now_us, 0, unit);
        rt_queue_drop(from, unit.size);
    }
}

static void unit_up(rt_unit_kind kind, const char *name)
{
    if (ends.client->connection.stage == RT_LINK_SEATED)
        rt_session_send(ends.client);
    rt_connection_flush(ends.client);
    pass_unit(&ends.up, kind, name);
    run_host(0);
}

static void unit_down(rt_unit_kind kind, const char *name)
{
    pass_unit(&ends.down, kind, name);
    rt_session_deliver(ends.client, true);
}

static void make_input(uint32_t tick, int32_t dx)
{
    ends.client->clock.is_running = true;
    ends.client->clock.input = tick;
    rt_client_input(ends.client, &(Input){dx});
    rt_inputs_update(ends.client);
}

static void expect_track(int32_t position, int32_t velocity)
{
    const rt_track *track = ends.client->mirror.tables[Dot_TYPE].tracks;
    assert_int_equal(track->position, position);
    assert_int_equal(track->velocity, velocity);
}

TEST(the_conversation_over_websocket_is_the_documents)
{
    enum { TICK_US = 100000 };
    start(false);
    rt_client *client = ends.client;
    ends.peer = rt_host_stream_opened(ends.host, ends.now_us, 0);
    rt_client_wire_opened(client, ends.now_us);
    unit_up(RT_UNIT_JOIN, "join");
    unit_down(RT_UNIT_SEATED, "seated");
    run_host(TICK_US);
    unit_down(RT_UNIT_FRAME, "first-frame");
    assert_int_equal(Dot_mine(client)->coins, 5);
    expect_track(1024, 0);

    make_input(2, 1);
    unit_up(RT_UNIT_INPUT, "input");
    run_host(TICK_US);
    unit_down(RT_UNIT_FRAME, "moving-frame");
    expect_track(1280, 256);
    assert_int_equal(ends.peer->inputs.agreed_tick, 2);
    run_host(TICK_US);
    unit_down(RT_UNIT_FRAME, "quiet-frame");
    expect_track(1536, 256);

    Buy_ask(client, &(Buy){3}, NULL);
    unit_up(RT_UNIT_POST, "request");
    make_input(4, 1);
    unit_up(RT_UNIT_INPUT, "same-input");
    run_host(TICK_US);
    unit_down(RT_UNIT_FRAME, "edit-frame");
    assert_true(Dot_mine(client)->bag.count == 1 && Dot_mine(client)->bag.items[0] == 3);
    unit_down(RT_UNIT_CORRECTION, "correction");
    rt_predict_correct(client, rt_queue_from(&client->correction, 0));
    assert_float_equal(((const Dot *)client->predictor.all.items[0]->state)->x, 42, 0);
    unit_down(RT_UNIT_POST, "reply");
    assert_int_equal(ends.coins, 2);
    unit_down(RT_UNIT_CONFIRM, "confirm");
    assert_int_equal(client->outbox.count, 0);

    Buy_ask(client, &(Buy){3}, NULL);
    rt_client_leave(client);
    unit_up(RT_UNIT_CLOSE, "close");
    unit_down(RT_UNIT_POST, "refusal");
    assert_int_equal(ends.refused_number, 2);
    assert_int_equal(client->stats.desyncs, 0);
}

TEST(the_document_has_this_schema_every_reason_and_no_unchecked_bytes)
{
    const char *text = strstr(document, "```schema\n");
    require(text, "the document shows no schema");
    text += strlen("```schema\n");
    rt_schema *schema =
        rt_schema_parse((rt_bytes){(const uint8_t *)text, strcspn(text, "`")}, "", NULL);
    require(schema, "the document's schema is wrong");
    assert_string_equal(schema->text, DOTS_SCHEMA);
    expect("schema-hash", RT_BYTES_OF(schema->hash));
    rt_schema_destroy(schema);

    for (rt_reason reason = RT_REASON_LEFT; reason < RT_REASON_COUNT; reason++) {
        char row[64];
        snprintf(row, sizeof row, "| %d | `%s` |", reason, rt_reason_name(reason));
        require(strstr(document, row), "the document lacks \"%s\"", row);
    }
    uint32_t blocks = 0;
    for (const char *at = document; (at = strstr(at, "```hex ")); at++)
        blocks++;
    assert_int_equal(blocks_wrong, 0);
    assert_int_equal(blocks_used, blocks);
}

int main(void)
{
    FILE *file = fopen("docs/protocol.md", "rb");
    size_t size = 0;
    for (int byte; file && size + 1 < sizeof document && (byte = fgetc(file)) != EOF;)
        if (byte != '\r')
            document[size++] = (char)byte;
    if (file)
        fclose(file);

    static randombytes_implementation counting;
    counting = randombytes_sysrandom_implementation;
    counting.buf = draw;
    randombytes_set_implementation(&counting);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(the_conversation_over_udp_is_the_documents, finish),
        cmocka_unit_test_teardown(the_conversation_over_websocket_is_the_documents, finish),
        cmocka_unit_test(the_document_has_this_schema_every_reason_and_no_unchecked_bytes),
    };
    return sodium_init() < 0 ? 1 : cmocka_run_group_tests(tests, NULL, NULL);
}
