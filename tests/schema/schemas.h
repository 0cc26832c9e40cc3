/* Schemas for tests, which run from the project's root. */
#ifndef RT_TESTS_SCHEMA_SCHEMAS_H
#define RT_TESTS_SCHEMA_SCHEMAS_H

#include "base/testing.h"
#include "schema/value.h"

#include <stdio.h>

static inline rt_schema *parse(const char *text)
{
    rt_error error;
    rt_schema *schema = rt_schema_parse(rt_bytes_of_text(text), "t", &error);
    require(schema, "%s", error.text);
    return schema;
}

/* Adds to a text that starts as {0}. Release with free(text.data). */
__attribute__((format(printf, 2, 3))) static inline const char *append(rt_writer *text,
                                                                       const char *format, ...)
{
    char part[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(part, sizeof part, format, arguments);
    va_end(arguments);
    rt_write_bytes(text, part, strlen(part) + 1);
    text->bits -= 8;
    return (const char *)text->data;
}

/* The game `g` with these declarations. */
static inline rt_schema *parse_game(const char *declarations)
{
    rt_writer text = {0};
    rt_schema *schema = parse(append(&text, "game g\n%s", declarations));
    free(text.data);
    return schema;
}

/* `$` marks the place that the error must name. */
static inline void assert_refused(const char *marked, const char *problem)
{
    rt_writer text = {0};
    const char *mark = strchr(marked, '$');
    require(mark, "no mark in %s", marked);
    append(&text, "%.*s%s", (int)(mark - marked), marked, mark + 1);
    int line = 1;
    int column = 1;
    for (const char *at = marked; at < mark; at++) {
        line += *at == '\n';
        column = *at == '\n' ? 1 : column + 1;
    }
    char place[32];
    snprintf(place, sizeof place, "t:%d:%d: ", line, column);
    rt_error error;
    require(!rt_schema_parse(rt_written(&text), "t", &error), "accepted: %s", marked);
    require(strncmp(error.text, place, strlen(place)) == 0, "not at %s%s", place, error.text);
    assert_contains(error.text, problem);
    const char *fix = strstr(error.text, "^ ");
    require(fix && strlen(fix) > 8, "no fix in %s", error.text);
    free(text.data);
}

static inline const char *kitchen_text(void)
{
    static char text[8192];
    FILE *file = fopen("tests/schema/kitchen.schema", "rb");
    require(file, "run this from the project's %s", "root");
    assert_in_range(fread(text, 1, sizeof text - 1, file), 1, sizeof text - 2);
    fclose(file);
    return text;
}

static inline const rt_leaf *leaf_of(const rt_type *record, const char *path)
{
    const rt_leaf *leaf = rt_find_leaf(record, path);
    require(leaf, "`%s` has no `%s`", record->name, path);
    return leaf;
}

static inline void *member(const rt_type *record, const void *value, const char *path)
{
    return rt_at(value, leaf_of(record, path)->offset);
}

static inline double number_at(const rt_type *record, const void *value, const char *path)
{
    return rt_scalar_number(leaf_of(record, path)->type, member(record, value, path));
}

/* The defaults, in memory that ends with the schema. */
static inline void *new_value(rt_schema *schema, const rt_type *type)
{
    void *value = RT_ARENA_NEW(&schema->arena, char, type->size);
    rt_value_reset(type, value);
    return value;
}

#endif
