#include "brim.h"

static void put(rt_room *room, rt_seat from, const Put *request, PutReply *reply)
{
    (void)room, (void)from;
    reply->size = (int32_t)request->load.count;
}

static void get(rt_room *room, rt_seat from, const Get *request, GetReply *reply)
{
    (void)room, (void)from, (void)request;
    reply->load.count = sizeof reply->load.items;
}

static void ping(rt_room *room, rt_seat from, const Ping *request, PingReply *reply)
{
    (void)room, (void)from, (void)request, (void)reply;
}

RT_GAME(.on_Put = put, .on_Get = get, .on_Ping = ping)
