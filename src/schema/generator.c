/* Text that reads the same in generated C and TypeScript: notes and string literals. */
#include "schema/generator.h"

#include "base/text.h"
#include "schema/value.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

rt_generator rt_generator_start(const rt_schema *schema)
{
    rt_generator out = {.schema = schema};
    rt_emit(&out, RT_GENERATED_MARK " for the game `%s`. Edit its schema, not this file. */\n",
            schema->game);
    return out;
}

char *rt_generator_finish(rt_generator *out)
{
    rt_write_bits(&out->text, 0, 8);
    free(out->names.items);
    rt_arena_free(&out->arena);
    return (char *)out->text.data;
}

__attribute__((format(printf, 1, 0))) static char *format_text(const char *format,
                                                               va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = RT_NEW(char, size);
    vsnprintf(text, size, format, arguments);
    return text;
}

void rt_emit(rt_generator *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_text(format, arguments);
    va_end(arguments);
    rt_write_bytes(&out->text, text, strlen(text));
    free(text);
}

char *rt_format(rt_generator *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_text(format, arguments);
    va_end(arguments);
    return rt_arena_keep(&out->arena, text);
}

/* The code of a character that ends a line or turns the writing direction, or 0. Each takes three
 * bytes. Compilers refuse some, and all can make code look like what it is not. */
static unsigned layout_character(const char *text)
{
    const uint8_t *at = (const uint8_t *)text;
    if (at[0] != 0xe2 || !at[1] || !at[2])
        return 0;
    unsigned code = 0x2000 | (at[1] & 0x3fU) << 6 | (at[2] & 0x3fU);
    return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) ? code : 0;
}

void rt_emit_schema_text(rt_generator *out, const char *joint)
{
    rt_emit(out, "\"");
    for (const char *at = out->schema->text; *at; at++) {
        if (*at == '\n') {
            rt_emit(out, "\\n\"%s%s", at[1] ? joint : "", at[1] ? "\"" : "");
        } else if (layout_character(at)) {
            rt_emit(out, "\\u%04x", layout_character(at));
            at += 2;
        } else if (*at == '?' && at[1] == '?') { /* the start of a trigraph */
            rt_emit(out, "?\"%s\"", joint);
        } else {
            rt_emit(out, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
        }
    }
}

static const char *safe_in_comment(rt_generator *out, const char *text)
{
    size_t left = strlen(text);
    char *safe = RT_ARENA_NEW(&out->arena, char, left * 2 + 1);
    const char *end = text + left;
    const char *valid_end = text;
    for (char *to = safe; text < end; text++) {
        if (text >= valid_end)
            valid_end = text + rt_text_valid_bytes(text, (size_t)(end - text));
        if (text == valid_end || layout_character(text)) {
            text += text == valid_end ? 0 : 2;
            *to++ = '?';
            continue;
        }
        if (*text == '@' && (to == safe || strchr(" */", to[-1]))) /* a tag to TypeScript */
            *to++ = '\\';
        *to++ = *text == '\t' ? (char)' ' : *text;
        if ((text[0] == '*' && text[1] == '/') || (text[0] == '/' && text[1] == '*'))
            *to++ = ' ';
    }
    rt_text_make_printable(safe);
    return safe;
}

static const char *join(rt_generator *out, const char *first, const char *joint, const char *second)
{
    return rt_format(out, "%s%s%s", first, *first && *second ? joint : "", second);
}

static const char *step_text(rt_generator *out, double step)
{
    const char *decimal = rt_format(out, "%.10g", step);
    const char *fraction = rt_format(out, "1/%.0f", 1 / step);
    bool is_fraction = step < 1 && fabs(1 / step - round(1 / step)) < 1e-9;
    return is_fraction && strlen(fraction) < strlen(decimal) ? fraction : decimal;
}

static const char *type_note(rt_generator *out, const rt_type *type, bool with_sizes)
{
    const char *size = with_sizes ? rt_format(out, "max %u", type->capacity) : "";
    switch (type->kind) {
    case RT_KIND_INT:
        return rt_format(out, "%.0f..%.0f", type->low, type->high);
    case RT_KIND_QUANTISED:
        return rt_format(out, "%.10g..%.10g step %s", type->low, type->high,
                         step_text(out, type->step));
    case RT_KIND_ANGLE:
        return rt_format(out, "radians in %u bits", type->bits);
    case RT_KIND_REF:
        return rt_format(out, "ref %s", type->name);
    case RT_KIND_TEXT:
    case RT_KIND_BYTES:
        return with_sizes ? join(out, size, " ", "bytes") : "";
    case RT_KIND_LIST:
        return join(out, size, " of ", type_note(out, type->item, with_sizes));
    case RT_KIND_MAP: {
        const char *key = type_note(out, type->item->fields[0].type, with_sizes);
        const char *value = type_note(out, type->item->fields[1].type, with_sizes);
        return join(out, join(out, size, ", ", *key ? join(out, "keys", " ", key) : ""), ", ",
                    *value ? join(out, "values", " ", value) : "");
    }
    default:
        return "";
    }
}

static const char *default_note(rt_generator *out, const rt_type *type, const void *value)
{
    if (type->kind == RT_KIND_TEXT && *(const char *)value)
        return rt_format(out, "default \"%s\"", (const char *)value);
    if (!rt_is_scalar(type) || rt_scalar_number(type, value) == 0)
        return "";
    if (type->kind == RT_KIND_BOOL)
        return "default true";
    if (type->kind == RT_KIND_ENUM)
        return rt_format(out, "default %s", type->names[*(const int32_t *)value]);
    return rt_format(out, "default %.*g", type->kind == RT_KIND_INT ? 10 : 7,
                     rt_scalar_number(type, value));
}

const char *rt_field_note(rt_generator *out, const rt_type *record, const rt_field *field,
                          bool with_sizes)
{
    static const char *const audiences[] = {"", "owner only", "team only", "server only"};
    const char *note = type_note(out, field->type, with_sizes);
    note = join(out, note, ", ", field->smooth ? "smooth" : "");
    note = join(out, note, ", ", field->predicted ? "predicted" : "");
    note = join(out, note, ", ", field->implied ? "" : field->readonly ? "read-only" : "");
    note = join(out, note, ", ", audiences[field->audience]);
    note = join(out, note, ", ",
                default_note(out, field->type, rt_at(record->initial, field->offset)));
    if (field->comment)
        note = join(out, field->comment, " ", *note ? rt_format(out, "(%s)", note) : "");
    return safe_in_comment(out, note);
}

const char *rt_message_note(rt_generator *out, const rt_message_type *message)
{
    const char *what = message->reply        ? "A request"
                       : message->unreliable ? "An unreliable message"
                                             : "A message";
    if (!message->from_client)
        return rt_format(out, "%s from the server.", what);
    return rt_format(out, "%s from clients, at most %g a second.", what, message->rate_per_s);
}
