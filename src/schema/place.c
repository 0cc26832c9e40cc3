#include "schema/place.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_SHOWN_TEXT_BYTES = 60, FLOAT_DIGITS = 9 };

__attribute__((format(printf, 1, 2))) static rt_phrase phrase(const char *format, ...)
{
    rt_phrase made;
    va_list arguments;
    va_start(arguments, format);
    rt_format_line(made.text, sizeof made.text, format, arguments);
    va_end(arguments);
    return made;
}

rt_phrase rt_show_place(const rt_place *place)
{
    if (!place->outer)
        return place->index ? phrase("%s %u", place->name, place->index - 1)
                            : phrase("%s", place->name);
    rt_phrase outer = rt_show_place(place->outer);
    if (!place->name)
        return phrase("%s[%u]", outer.text, place->index);
    bool in_entity = !place->outer->outer && place->outer->index;
    return phrase("%s%s%s", outer.text, in_entity ? ": " : ".", place->name);
}

/* With the fewest digits that tell it from every other float. */
static rt_phrase show_float(float value)
{
    rt_phrase shown = phrase("%g", value);
    for (int digits = 7; digits <= FLOAT_DIGITS && strtof(shown.text, NULL) != value; digits++)
        shown = phrase("%.*g", digits, value);
    return shown;
}

rt_phrase rt_show_value(const rt_type *type, const void *value)
{
    switch (type->kind) {
    case RT_KIND_BOOL:
        return phrase("%s", rt_scalar_code(type, value) ? "true" : "false");
    case RT_KIND_ENUM:
        if (*(const uint32_t *)value <= type->highest)
            return phrase("%s", type->names[*(const uint32_t *)value]);
        return phrase("%d", *(const int32_t *)value);
    case RT_KIND_INT:
    case RT_KIND_REF:
        return phrase("%.0f", rt_scalar_number(type, value));
    case RT_KIND_QUANTISED:
    case RT_KIND_ANGLE:
    case RT_KIND_FLOAT:
        return show_float(*(const float *)value);
    case RT_KIND_TEXT: {
        size_t size = strnlen(value, type->capacity);
        size_t shown = rt_text_valid_bytes(value, RT_MIN(size, MOST_SHOWN_TEXT_BYTES));
        return phrase("\"%.*s%s\"", (int)shown, (const char *)value, shown < size ? "..." : "");
    }
    default:
        return phrase("%u", rt_item_count(type, value));
    }
}
