#include "parlour.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *parse_asset(const char *name, const void *bytes, size_t size, rt_error *error)
{
    (void)name;
    if (size <= 64)
        return bytes ? strndup(bytes, size) : strdup("none given");
    snprintf(error->text, sizeof error->text, "it is too long to remember");
    return NULL;
}

static void tell(rt_room *room, rt_to to, rt_seat from, const char *text)
{
    Said said = {.seat = from};
    RT_SET_TEXT(said.text, text);
    Said_send(room, to, &said);
}

static void say(rt_room *room, rt_seat from, const Say *message)
{
    Aside_send(room, rt_to_all(), &(Aside){"unheard"});
    tell(room, rt_to_all(), from, message->text);
}

static void count(rt_room *room, rt_seat from, const Count *message)
{
    Counted counted = {.sum = message->first};
    for (uint32_t i = 0; i < message->rest.count; i++) {
        counted.sum += message->rest.items[i];
        (void)RT_PUSH(counted.rest.ids, message->rest.items[i]);
    }
    Counted_send(room, rt_to_seat(from), &counted);
}

static void show(rt_room *room, rt_seat from, const Show *message)
{
    Shown shown;
    memcpy(&shown, message, sizeof shown);
    Shown_send(room, rt_to_seat(from), &shown);
}

static void flood(rt_room *room, rt_seat from, const Flood *message)
{
    for (int32_t i = 0; i < message->times; i++)
        tell(room, rt_to_seat(from), from, "0123456789012345678901234567890123456789012345678901");
}

static void recite(rt_room *room, rt_seat from, const Recite *message)
{
    (void)message;
    tell(room, rt_to_seat(from), from, rt_asset(room, "motto"));
}

static void dismiss(rt_room *room, rt_seat from, const Dismiss *message)
{
    (void)message;
    tell(room, rt_to_seat(from), from, "farewell");
    rt_kick(room, from, NULL);
}

RT_GAME(.parse_asset = parse_asset, .on_Say = say, .on_Count = count, .on_Show = show,
        .on_Flood = flood, .on_Recite = recite, .on_Dismiss = dismiss)
