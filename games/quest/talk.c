/* Names and chat. Both stay plain text: whatever shows them as HTML escapes them. */
#include "rules.h"

enum { NAME_UNITS = 15, CHAT_UNITS = 60 };

/* Keeps so many UTF-16 units of valid UTF-8, each of which takes at most three bytes. Controls
 * become spaces, and spaces at either end go. */
static void trim(char *to, const char *from, int32_t units)
{
    size_t size = 0;
    size_t kept = 0;
    for (; *from; from++) {
        unsigned char byte = (unsigned char)*from;
        bool is_blank = byte <= ' ' || byte == 0x7f;
        if (is_blank && size == 0)
            continue;
        units -= byte >= 0xf0 ? 2 : (byte & 0xc0) != 0x80;
        if (units < 0)
            break;
        to[size++] = is_blank ? ' ' : *from;
        kept = is_blank ? kept : size;
    }
    to[kept] = '\0';
}

void name_hero(Hero *hero, const char *name)
{
    char trimmed[3 * NAME_UNITS + 1];
    trim(trimmed, name, NAME_UNITS);
    if (trimmed[0])
        RT_SET_TEXT(hero->name, trimmed);
}

/* A foreign client's screen is one zone. The page's follows its hero, across zones. */
static bool hears(const Hero *listener, const Hero *speaker)
{
    return zones_between(listener->eye, speaker->eye) == 0 ||
           (!listener->reports &&
            is_within(listener->at, speaker->at, SCREEN_WIDTH / 2, SCREEN_HEIGHT / 2));
}

void on_chat(rt_room *room, rt_seat seat, const Chat *chat)
{
    const Hero *speaker = living_hero(room, seat);
    if (!speaker)
        return;
    Said said = {.hero = speaker->id};
    trim(said.text, chat->text, CHAT_UNITS);
    RT_EACH(Hero, listener, room)
        if (said.text[0] && listener->life == Life_alive && hears(listener, speaker))
            Said_send(room, rt_to_seat(listener->owner), &said);
}
