#include "lobby/room_code.h"

#include <string.h>

/* No vowel or Y, and one of each group that looks or sounds alike: 0DQ, 1L, 2Z, 5S, 6G, 8BH, MN,
 * JK, and the rhymes of T. */
static const char digits[] = "245679FHKLMQRTWX";

enum { DIGITS = 8 };

void rt_room_code_write(uint32_t code, char text[RT_ROOM_CODE_BYTES + 1])
{
    for (int i = 0; i < DIGITS; i++, code <<= 4) {
        if (i == DIGITS / 2)
            *text++ = '-';
        *text++ = digits[code >> 28];
    }
    *text = '\0';
}

/* Phones and chat programs put in a no-break space, or one of U+2010 to U+2015. */
static size_t separator_bytes(const char *text)
{
    if (strncmp(text, "\xc2\xa0", 2) == 0)
        return 2;
    if (strncmp(text, "\xe2\x80", 2) == 0 && (uint8_t)text[2] >= 0x90 && (uint8_t)text[2] <= 0x95)
        return 3;
    return strspn(text, " -\t\r\n");
}

bool rt_room_code_read(const char *text, uint32_t *code)
{
    int count = 0;
    *code = 0;
    while (*text) {
        size_t skipped = separator_bytes(text);
        text += skipped;
        if (skipped)
            continue;
        const char *digit =
            strchr(digits, *text >= 'a' && *text <= 'z' ? *text - 'a' + 'A' : *text);
        if (!digit || ++count > DIGITS)
            return false;
        *code = *code << 4 | (uint32_t)(digit - digits);
        text++;
    }
    return count == DIGITS;
}
