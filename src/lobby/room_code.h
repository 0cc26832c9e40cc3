/* Any 32 bits as a code that can be read aloud, such as "KM4T-9XWR". The caller draws the bits. */
#ifndef RT_LOBBY_ROOM_CODE_H
#define RT_LOBBY_ROOM_CODE_H

#include <stdbool.h>
#include <stdint.h>

enum { RT_ROOM_CODE_BYTES = 9 };

void rt_room_code_write(uint32_t code, char text[RT_ROOM_CODE_BYTES + 1]);
/* In any letter case, with spaces and dashes anywhere. */
bool rt_room_code_read(const char *text, uint32_t *code);

#endif
