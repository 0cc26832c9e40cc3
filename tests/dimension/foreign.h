/* Clients that behave as the R-Type client does, and a network between them and the dialect, on
 * virtual time. They share no code with the dialect. */
#ifndef RT_TESTS_DIMENSION_FOREIGN_H
#define RT_TESTS_DIMENSION_FOREIGN_H

#include "base/testing.h"

#include "dialects/dimension.h"
#include "server/sim.h"

enum { HI_SERVER, HI_CLIENT, ADIOS, PING, CREATE, DESTROY, MOVE, UPDATE, EVENT, VALIDATION };
enum { PORT = 8581, MAX_FOREIGNERS = 8 };

typedef struct Thing {
    uint32_t id;
    char prefab[16];
    float x, y, dx, dy, scale_y;
    float age_s;
} Thing;

typedef struct Stage Stage;

typedef struct Foreigner {
    Stage *stage;
    rt_address address;
    /* These may be changed at any time. */
    bool is_silent;          /* it sends nothing by itself */
    bool acknowledges;       /* true at first */
    bool knows_custom_types; /* otherwise one fails the test, as it ends the real client */
    int64_t clock_ahead_ms;
    uint32_t losing[256]; /* so many of the next packets of a type to it are lost */

    bool is_connected, is_pinging;
    char scene[16], code[16], redirect[64], console[128];
    bool has_fonts;
    int count;
    uint64_t latency_ms, ping_due_us, newest_stamp_ms;
    RT_ARRAY(Thing) things;
    uint32_t received[256], echoes, scenes, highest_id;
    uint8_t last[RT_MAX_DIMENSION_BYTES],
        last_sent[RT_MAX_DIMENSION_BYTES]; /* but pings and acks */
    size_t last_size, last_sent_size;
} Foreigner;

typedef struct Datagram {
    uint64_t due_us;
    Foreigner *foreigner;
    bool to_server;
    uint8_t *bytes;
    size_t size;
} Datagram;

struct Stage {
    rt_sim *sim;
    rt_schema *schema;
    rt_dimension *dimension;
    rt_dialect_stats stats;
    /* Each way. */
    double loss, duplication;
    uint32_t delay_ms, jitter_ms;
    uint64_t random;
    uint32_t strays; /* datagrams to addresses where no foreigner is */
    Foreigner foreigners[MAX_FOREIGNERS];
    uint32_t foreigner_count;
    RT_ARRAY(Datagram) flying;
};

Stage *open_stage(const rt_game *game, const void *adapter, uint64_t seed);
void close_stage(Stage *stage);
void run_ms(Stage *stage, uint32_t ms);
#define RUN_UNTIL(stage, condition)                                      \
    for (int waited_ms = 0; !(condition); waited_ms += 10) {             \
        require(waited_ms < 60000, "it never happened: %s", #condition); \
        run_ms((stage), 10);                                             \
    }

rt_address address_of(uint32_t network, uint32_t port);
/* In its menu, before Connect is pressed. */
Foreigner *add_foreigner(Stage *stage);
/* Presses Connect, again if need be. */
Foreigner *connect_foreigner(Stage *stage);
/* Presses a button, again if need be, until the menu shows a room. */
void enter_room(Foreigner *foreigner, const char *text);
void join_friend(Foreigner *foreigner, const Foreigner *host);

void send_packet(Foreigner *foreigner, uint8_t type, const void *payload, size_t size);
/* As a network may. */
void repeat_last(Foreigner *foreigner);
void send_event(Foreigner *foreigner, uint8_t kind, const char *text);
/* Sends a lobby's text, and runs for 300 ms. */
void command(Foreigner *foreigner, const char *text);
void send_move(Foreigner *foreigner, uint32_t id, float dx, float dy);
/* An arrow key's edge, and the release of Space: each `player` on screen reports it. */
void press(Foreigner *foreigner, float dx, float dy);
void shoot(Foreigner *foreigner, const char *size);

/* By the start of a prefab's name. */
uint32_t count_things(const Foreigner *foreigner, const char *prefab);
Thing *find_thing(const Foreigner *foreigner, const char *prefab);

#endif
