#include "lobby/filter.h"

#include "base/text.h"
#include "room/facts.h"
#include "schema/tokens.h"

#include <stdlib.h>
#include <strings.h>

static const char *const count_names[] = {"players", "bots", "spectators"};

static bool find_subject(rt_clause *clause, const rt_schema *schema, const char *name)
{
    const rt_type *records[] = {schema->options, schema->state};
    for (clause->source = RT_FILTER_OPTIONS; clause->source < RT_FILTER_COUNTS; clause->source++) {
        const rt_type *record = records[clause->source];
        for (const rt_leaf *leaf = record->leaves; leaf < record->leaves + record->leaf_count;
             leaf++) {
            bool is_public = clause->source == RT_FILTER_STATE
                                 ? record->fields[leaf->field].listed
                                 : leaf->audience != RT_AUDIENCE_SERVER;
            if (is_public && strcasecmp(leaf->path, name) == 0)
                return (clause->leaf = leaf);
        }
    }
    while (clause->count < RT_LENGTH(count_names) &&
           strcasecmp(count_names[clause->count], name) != 0)
        clause->count++;
    return clause->count < RT_LENGTH(count_names);
}

static rt_result take_value(rt_clause *clause, const char *name, const char *text, void *options,
                            rt_error *error)
{
    if (!clause->leaf)
        return rt_parse_decimal(text, strlen(text), &clause->number)
                   ? RT_OK
                   : rt_fail(error, RT_ERROR_INVALID, "in the filter, `%s` takes a number", name);
    const rt_type *type = clause->leaf->type;
    bool is_order = clause->if_less != clause->if_more;
    /* A bound may lie outside the field's range. */
    if (is_order && rt_is_scalar(type) && rt_parse_decimal(text, strlen(text), &clause->number))
        return RT_OK;
    rt_error why;
    void *value = clause->text = rt_allocate(1, type->kind <= RT_KIND_TEXT ? type->size : 1);
    if (rt_value_parse(type, value, text, strlen(text), &why) != RT_OK)
        return rt_fail(error, RT_ERROR_INVALID, "in the filter, `%s` %s", name, why.text);
    clause->number = rt_is_scalar(type) ? rt_scalar_number(type, value) : 0;
    if (clause->source == RT_FILTER_OPTIONS && !clause->if_less && !clause->if_more)
        rt_value_copy(type, rt_at(options, clause->leaf->offset), value);
    return RT_OK;
}

static char *trim(char *text)
{
    static const char blanks[] = " \t\r\n";
    text += strspn(text, blanks);
    for (size_t size = strlen(text); size > 0 && strchr(blanks, text[size - 1]); size--)
        text[size - 1] = '\0';
    return text;
}

static rt_result parse_clause(rt_filter *filter, const rt_schema *schema, char *text, void *options,
                              rt_error *error)
{
    static const char *const signs[] = {
        "<", "=", "<=", ">", "!=", ">="}; /* by 1 less + 2 equal + 4 more */
    char *sign = text + strcspn(text, "<=>!");
    size_t size = strspn(sign, "<=>!");
    uint32_t passes = 1;
    while (passes <= RT_LENGTH(signs) &&
           (strlen(signs[passes - 1]) != size || strncmp(signs[passes - 1], sign, size) != 0))
        passes++;
    if (passes > RT_LENGTH(signs))
        return rt_fail(error, RT_ERROR_INVALID,
                       "write the filter like \"mode=teams, players<4\", with = != < <= > or >=");
    *sign = '\0';
    rt_clause *clause = &RT_APPEND(filter->clauses);
    *clause = (rt_clause){.if_less = passes & 1, .if_equal = passes & 2, .if_more = passes & 4};
    const char *name = trim(text);
    if (!find_subject(clause, schema, name))
        return rt_fail(
            error, RT_ERROR_INVALID,
            "the filter's `%.40s` is not an option, a listed field, players, bots or spectators",
            name);
    if (clause->source == RT_FILTER_STATE && !filter->state)
        filter->state = rt_allocate(1, schema->state->size);
    return take_value(clause, name, trim(sign + size), options, error);
}

rt_result rt_filter_parse(rt_filter *filter, const rt_schema *schema, const char *text,
                          void *options, rt_error *error)
{
    *filter = (rt_filter){0};
    char *copy = rt_duplicate(text, strlen(text));
    rt_result result = RT_OK;
    for (char *rest = copy, *part; result == RT_OK && (part = strsep(&rest, ","));)
        if (*trim(part))
            result = parse_clause(filter, schema, part, options, error);
    free(copy);
    return result;
}

static int compare_number(const rt_clause *clause, double number)
{
    return (number > clause->number) - (number < clause->number);
}

static int compare_leaf(const rt_clause *clause, const void *record)
{
    const rt_type *type = clause->leaf->type;
    const void *value = rt_at(record, clause->leaf->offset);
    if (type->kind == RT_KIND_TEXT)
        return strncmp(value, clause->text, type->capacity);
    if (clause->text && rt_value_same(type, value, clause->text))
        return 0;
    return compare_number(clause, rt_scalar_number(type, value));
}

/* Those of one source. `record` is its options, its state, or its three counts. */
static bool clauses_hold(const rt_filter *filter, rt_filter_source source, const void *record)
{
    for (uint32_t i = 0; i < filter->clauses.count; i++) {
        const rt_clause *clause = &filter->clauses.items[i];
        if (clause->source != source)
            continue;
        int order = clause->leaf ? compare_leaf(clause, record)
                                 : compare_number(clause, ((const int *)record)[clause->count]);
        if (!(order < 0 ? clause->if_less : order == 0 ? clause->if_equal : clause->if_more))
            return false;
    }
    return true;
}

bool rt_filter_takes_options(const rt_filter *filter, const void *options)
{
    return clauses_hold(filter, RT_FILTER_OPTIONS, options);
}

bool rt_filter_passes(const rt_filter *filter, const rt_lobby_room *room)
{
    const rt_listing *listing = &room->entry.listing;
    const int counts[] = {listing->players + room->coming[0], listing->bots,
                          listing->spectators + room->coming[1]};
    if (!clauses_hold(filter, RT_FILTER_COUNTS, counts) ||
        !rt_filter_takes_options(filter, room->options))
        return false;
    const rt_type *state = room->edition->schema->state;
    /* A room that has not told its state yet is taken to have the defaults. */
    if (!filter->state || room->facts.size == 0)
        return clauses_hold(filter, RT_FILTER_STATE, state->initial);
    rt_reader in = rt_reader_of(room->facts);
    rt_read_listed(&in, state, filter->state);
    return clauses_hold(filter, RT_FILTER_STATE, filter->state);
}

void rt_filter_free(rt_filter *filter)
{
    for (uint32_t i = 0; i < filter->clauses.count; i++)
        free(filter->clauses.items[i].text);
    free(filter->clauses.items);
    free(filter->state);
}
