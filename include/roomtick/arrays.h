/* An adapter between a game and clients that speak JSON arrays over WebSocket. docs/dialects.md is
 * the manual.
 *
 * Each such client has an ordinary rt_client standing in for it, in a process apart from the rules.
 * Messages that the schema gives a `number` pass both ways by themselves; an adapter does the rest,
 * with <roomtick/client.h> and the calls here. It must not poll, leave or destroy the client. */
#ifndef ROOMTICK_ARRAYS_H
#define ROOMTICK_ARRAYS_H

#include <roomtick/client.h>

RT_BEGIN_C

/* Any callback may be NULL. */
typedef struct rt_arrays_adapter {
    size_t memory_bytes; /* for each client, zeroed; rt_client_user points to them */
    uint32_t worlds;     /* `/status` lists at least this many rooms */
    /* As any client's. With `message`, it is for the adapter to pass the room's messages on. */
    rt_client_callbacks on;
    /* Is shown each well-formed message, and may change it. True sends it on to the room. */
    bool (*take)(rt_client *client, uint32_t type, void *message);
    /* After each update's other callbacks, and before its batch goes out. */
    void (*updated)(rt_client *client);
    void (*release)(rt_client *client); /* the last call for this client */
} rt_arrays_adapter;

/* Adds a numbered server's message to the next batch. */
void rt_arrays_send(rt_client *client, uint32_t type, const void *message);
/* Sends it at once and bare, ahead of the batch. */
void rt_arrays_send_bare(rt_client *client, uint32_t type, const void *message);
/* Ends the connection and gives up the seat, as for a malformed message. */
void rt_arrays_close(rt_client *client);

typedef struct rt_population {
    uint32_t here, everywhere; /* people in the client's room, and in all the game's public rooms */
} rt_population;
/* As of the live list of rooms, so up to a quarter of a second old; at least 1. */
rt_population rt_arrays_population(const rt_client *client);

/* In one of the game's C files: RT_ARRAYS_ADAPTER(.take = take, .on.spawn = spawn) */
#define RT_ARRAYS_ADAPTER(...)             \
    __attribute__((visibility("default"))) \
    const rt_arrays_adapter rt_this_arrays_adapter = {__VA_ARGS__};

RT_END_C
#endif
