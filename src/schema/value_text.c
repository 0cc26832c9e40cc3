/* Values as people type them: defaults in a schema, and options such as "speed=2.5, map=maze". */
#include "base/text.h"
#include "schema/tokens.h"
#include "schema/value.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

static bool is_word(const char *text, size_t size, const char *word)
{
    return strlen(word) == size && strncasecmp(text, word, size) == 0;
}

static void add_to_list(char *list, size_t capacity, const char *word)
{
    size_t size = strlen(list);
    if (size + strlen(word) + sizeof ", , ..." <= capacity && !strstr(list, "..."))
        snprintf(list + size, capacity - size, "%s%s", size ? ", " : "", word);
    else if (!strstr(list, "..."))
        snprintf(list + size, capacity - size, "%s...", size ? ", " : "");
}

#ifdef RT_TERSE_PARSER
#define say_what_it_takes(type, error) ((void)(error), RT_ERROR_INVALID)
#else
static rt_result say_what_it_takes(const rt_type *type, rt_error *error)
{
    char names[120] = "";
    switch (type->kind) {
    case RT_KIND_BOOL:
        return rt_fail(error, RT_ERROR_INVALID, "takes true or false");
    case RT_KIND_INT:
        return rt_fail(error, RT_ERROR_INVALID, "takes a whole number in %.0f..%.0f", type->low,
                       type->high);
    case RT_KIND_QUANTISED:
        return rt_fail(error, RT_ERROR_INVALID, "takes a number in %.10g..%.10g", type->low,
                       type->high);
    case RT_KIND_ANGLE:
    case RT_KIND_FLOAT:
        return rt_fail(error, RT_ERROR_INVALID, "takes a number");
    case RT_KIND_ENUM:
        for (uint32_t i = 0; i <= type->highest; i++)
            add_to_list(names, sizeof names, type->names[i]);
        return rt_fail(error, RT_ERROR_INVALID, "takes one of %s", names);
    case RT_KIND_TEXT:
        return rt_fail(error, RT_ERROR_INVALID, "takes \"text\" of at most %u bytes",
                       type->capacity);
    default:
        return rt_fail(error, RT_ERROR_INVALID, "has a type that cannot be written as text");
    }
}
#endif

rt_result rt_value_from_number(const rt_type *type, void *value, double number, rt_error *error)
{
    bool in_range = number >= type->low && number <= type->high;
    bool unbounded = type->kind == RT_KIND_ANGLE || type->kind == RT_KIND_FLOAT;
    bool whole = type->kind == RT_KIND_INT || type->kind == RT_KIND_BOOL;
    if (!(whole && in_range && number == floor(number)) && !(unbounded && fabs(number) < 1e38) &&
        !(type->kind == RT_KIND_QUANTISED && in_range))
        return say_what_it_takes(type, error);
    rt_scalar_set_number(type, value, number);
    rt_value_mend(type, value);
    return RT_OK;
}

rt_result rt_value_parse(const rt_type *type, void *value, const char *text, size_t size,
                         rt_error *error)
{
    if (type->kind == RT_KIND_TEXT) {
        if (size > type->capacity || rt_text_valid_bytes(text, size) != size)
            return say_what_it_takes(type, error);
        memset(value, 0, type->size);
        memcpy(value, text, size);
        return RT_OK;
    }
    for (uint32_t i = 0; type->kind == RT_KIND_ENUM && i <= type->highest; i++)
        if (is_word(text, size, type->names[i])) {
            *(int32_t *)value = (int32_t)i;
            return RT_OK;
        }
    double number = is_word(text, size, "true");
    bool is_truth = type->kind == RT_KIND_BOOL && (number != 0 || is_word(text, size, "false"));
    if (!is_truth && !rt_parse_decimal(text, size, &number))
        return say_what_it_takes(type, error);
    return rt_value_from_number(type, value, number, error);
}

static const char blanks[] = " \t\r\n";

static size_t trimmed(const char *text, size_t size)
{
    while (size > 0 && strchr(blanks, text[size - 1]))
        size--;
    return size;
}

/* Moves `*text` past one value. In quotes, it may hold commas, and a doubled quote is one. Gives
 * SIZE_MAX if the quotes do not end where the value does. */
static size_t take_value(const char **text, char *value, size_t capacity)
{
    const char *at = *text + strspn(*text, blanks);
    size_t size = 0;
    if (*at != '"') {
        *text = at + strcspn(at, ",");
        size = RT_MIN(trimmed(at, (size_t)(*text - at)), capacity);
        memcpy(value, at, size);
        return size;
    }
    for (at++; *at != '"' || *++at == '"'; at++) {
        if (!*at)
            return SIZE_MAX;
        if (size < capacity)
            value[size++] = *at;
    }
    *text = at + strspn(at, blanks);
    return **text == ',' || !**text ? size : SIZE_MAX;
}

static bool may_set(const rt_leaf *leaf, bool trusted)
{
    return trusted || leaf->audience != RT_AUDIENCE_SERVER;
}

static rt_result refuse_name(const rt_type *record, const char *name, size_t size, bool trusted,
                             rt_error *error)
{
    enum { MOST_SLIPS = 2 };
    char shown[41];
    rt_text_copy(shown, RT_MIN(size + 1, sizeof shown), name);
    rt_text_make_printable(shown);
    rt_guess guess = {.typed = shown};
    for (uint32_t i = 0; i < record->leaf_count; i++)
        if (may_set(&record->leaves[i], trusted))
            rt_guess_offer(&guess, record->leaves[i].path);
    if (guess.distance > MOST_SLIPS)
        guess.nearest = NULL;
    char known[120] = "";
    if (guess.nearest)
        add_to_list(known, sizeof known, guess.nearest);
    for (uint32_t i = 0; i < record->leaf_count; i++)
        if (may_set(&record->leaves[i], trusted) && record->leaves[i].path != guess.nearest)
            add_to_list(known, sizeof known, record->leaves[i].path);
    return rt_fail(error, RT_ERROR_INVALID, "there is no option `%s`; %s%s", shown,
                   *known ? "use " : "there are none", known);
}

rt_result rt_record_assign(const rt_type *record, void *value, const char *text, bool trusted,
                           rt_error *error)
{
    while (*(text += strspn(text, ", \t\r\n"))) {
        const char *name = text;
        text += strcspn(text, "=,");
        size_t name_size = trimmed(name, (size_t)(text - name));
        const rt_leaf *found = NULL;
        for (uint32_t i = 0; i < record->leaf_count && !found; i++)
            if (may_set(&record->leaves[i], trusted) &&
                is_word(name, name_size, record->leaves[i].path))
                found = &record->leaves[i];
        if (!found)
            return refuse_name(record, name, name_size, trusted, error);
        if (*text++ != '=')
            return rt_fail(error, RT_ERROR_INVALID, "write `%s=VALUE`", found->path);

        char written[RT_MAX_OPTIONS_BYTES + 1];
        size_t size = take_value(&text, written, sizeof written);
        if (size == SIZE_MAX)
            return rt_fail(error, RT_ERROR_INVALID,
                           "end the value of `%s` with its quote; write a quote in it as \"\"",
                           found->path);
        rt_error why;
        if (rt_value_parse(found->type, rt_at(value, found->offset), written, size, &why) != RT_OK)
            return rt_fail(error, RT_ERROR_INVALID, "`%s` %s", found->path, why.text);
    }
    return RT_OK;
}
