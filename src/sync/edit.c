#include "sync/edit.h"

#include <stdlib.h>

typedef enum operation { END, PATCH, DELETE, INSERT } operation;

enum {
    KEPT_ORDER = 3,
    LONGEST_SHIFT = 64, /* besides the one that explains the change in length */
    CONVINCING_RUN = 32,

};

/* Two forms of a sequence, and how far the edit has got through each. */
typedef struct comparison {
    const rt_type *type;
    const void *was, *is;
    uint32_t was_count, is_count;
    uint32_t was_at, is_at;
} comparison;

typedef struct edit {
    operation operation;
    uint32_t count;
} edit;

/* After its opening, if it has one, a plan searches for shifts or else patches in place. */
typedef struct plan {
    edit opening;
    bool searches;
} plan;

static uint32_t was_left(const comparison *both)
{
    return both->was_count - both->was_at;
}

static uint32_t is_left(const comparison *both)
{
    return both->is_count - both->is_at;
}

/* How many items are the same in both, after skipping some of each. */
static uint32_t matching_run(const comparison *both, uint32_t skip_was, uint32_t skip_is,
                             uint32_t most)
{
    if (skip_was >= was_left(both) || skip_is >= is_left(both))
        return 0;
    most = RT_MIN(most, RT_MIN(was_left(both) - skip_was, is_left(both) - skip_is));
    const rt_type *type = both->type;
    return rt_same_items(type, rt_item(type, both->was, both->was_at + skip_was),
                         rt_item(type, both->is, both->is_at + skip_is), most);
}

/* Moves past the items that stay, and gives their number. */
static uint32_t skip_kept(comparison *both)
{
    uint32_t kept = matching_run(both, 0, 0, UINT32_MAX);
    both->was_at += kept;
    both->is_at += kept;
    return kept;
}

/* What makes the rest of both equally long. */
static edit level_lengths(const comparison *both)
{
    return was_left(both) > is_left(both) ? (edit){DELETE, was_left(both) - is_left(both)}
                                          : (edit){INSERT, is_left(both) - was_left(both)};
}

/* The pop from the front after which the rest needs only an append, of fewer than `most` items, if
 * one is found in linear time. */
static edit pop_front(const comparison *both, uint32_t most)
{
    uint64_t work_left = 4 * (uint64_t)was_left(both);
    for (uint32_t popped = 1;
         popped < was_left(both) && is_left(both) + popped < was_left(both) + most; popped++) {
        uint32_t run = matching_run(both, popped, 0, UINT32_MAX);
        if (run == was_left(both) - popped)
            return (edit){DELETE, popped};
        if (run > work_left)
            break;
        work_left -= run;
    }
    return (edit){END, 0};
}

static void consider(const comparison *both, edit candidate, edit *best, uint32_t *best_run)
{
    bool deletes = candidate.operation == DELETE;
    uint32_t run = matching_run(both, deletes ? candidate.count : 0, deletes ? 0 : candidate.count,
                                CONVINCING_RUN);
    /* An insert that leads to a short run is no cheaper than patches. */
    if (run > *best_run && (deletes || run > RT_MIN(candidate.count / 4, 2))) {
        *best = candidate;
        *best_run = run;
    }
}

/* Takes the edit after which the two agree for longest. */
static edit choose_for_list(const comparison *both, uint32_t longest_shift)
{
    edit best = {PATCH, 1};
    if (longest_shift == 0)
        return best;
    uint32_t best_run = matching_run(both, 1, 1, CONVINCING_RUN);
    if (was_left(both) != is_left(both))
        consider(both, level_lengths(both), &best, &best_run);
    for (uint32_t shift = 1; shift <= longest_shift && best_run < CONVINCING_RUN; shift++) {
        consider(both, (edit){DELETE, shift}, &best, &best_run);
        consider(both, (edit){INSERT, shift}, &best, &best_run);
    }
    return best;
}

static edit choose(const comparison *both, uint32_t longest_shift)
{
    if (was_left(both) == 0 || is_left(both) == 0)
        return level_lengths(both);
    if (both->type->kind != RT_KIND_MAP)
        return choose_for_list(both, longest_shift);
    int order = rt_entry_compare(both->type, rt_item(both->type, both->was, both->was_at),
                                 rt_item(both->type, both->is, both->is_at));
    return (edit){order == 0 ? PATCH : order < 0 ? DELETE : INSERT, 1};
}

static void write_operation(rt_writer *out, const comparison *both, uint32_t kept, edit next)
{
    const rt_type *type = both->type;
    const void *is = rt_item(type, both->is, both->is_at);
    rt_write_bits(out, next.operation, 2);
    rt_write_golomb(out, kept, KEPT_ORDER);
    if (next.operation != PATCH)
        rt_write_golomb(out, next.count - 1, 0);
    if (next.operation != DELETE && !type->item)
        rt_write_bytes(out, is, next.count);
    else if (next.operation == PATCH)
        rt_edit_write(out, type->item, rt_item(type, both->was, both->was_at), is);
    else if (next.operation == INSERT)
        for (uint32_t i = 0; i < next.count; i++)
            rt_value_write(out, type->item, rt_item(type, both->is, both->is_at + i), RT_WIRE);
}

/* Follows a plan from the first difference, which comes after `kept` items, and gives its cost: the
 * items that it sends, and one for each delete. Without `out` it only counts, up to `most`. */
static uint32_t follow(rt_writer *out, comparison both, uint32_t kept, plan way, uint32_t most)
{
    uint32_t cost = 0;
    for (uint32_t misses = 1; cost < most && (was_left(&both) > 0 || is_left(&both) > 0);) {
        /* Where everything differs, looking for shifts only costs time. */
        uint32_t longest_shift = !way.searches ? 0 : misses <= 4 ? LONGEST_SHIFT : 1;
        edit next = cost == 0 && way.opening.count ? way.opening : choose(&both, longest_shift);
        if (out)
            write_operation(out, &both, kept, next);
        cost += next.operation == DELETE ? 1 : next.count;
        both.was_at += next.operation == INSERT ? 0 : next.count;
        both.is_at += next.operation == DELETE ? 0 : next.count;
        kept = skip_kept(&both);
        misses = kept >= CONVINCING_RUN ? 0 : misses + 1;
    }
    return cost;
}

static void write_sequence(rt_writer *out, const rt_type *type, const void *was, const void *is)
{
    comparison both = {type, was, is, rt_item_count(type, was), rt_item_count(type, is), 0, 0};
    uint32_t kept = skip_kept(&both);
    size_t start = out->bits;
    uint32_t cost = follow(out, both, kept, (plan){.searches = true}, UINT32_MAX);

    /* The search looks only a little way ahead, so repeated items or a long shift mislead it. */
    if (cost > 1 && type->kind != RT_KIND_MAP && was_left(&both) > 0) {
        const edit openings[] = {{END, 0}, level_lengths(&both), pop_front(&both, cost)};
        const edit *best = NULL;
        for (const edit *opening = openings; opening < openings + RT_LENGTH(openings); opening++) {
            if (opening > openings && opening->count == 0)
                continue;
            uint32_t other = follow(NULL, both, kept, (plan){.opening = *opening}, cost);
            best = other < cost ? opening : best;
            cost = RT_MIN(cost, other);
        }
        if (best) {
            out->bits = start;
            follow(out, both, kept, (plan){.opening = *best}, UINT32_MAX);
        }
    }
    rt_write_bits(out, END, 2);
}

void rt_edit_write(rt_writer *out, const rt_type *type, const void *was, const void *is)
{
    if (type->kind <= RT_KIND_TEXT) {
        rt_value_write(out, type, is, RT_WIRE);
    } else if (type->kind != RT_KIND_STRUCT) {
        write_sequence(out, type, was, is);
    } else {
        for (const rt_leaf *leaf = type->leaves; leaf < type->leaves + type->leaf_count; leaf++) {
            const void *before = rt_at(was, leaf->offset);
            const void *after = rt_at(is, leaf->offset);
            if (rt_write_flag(out, !rt_value_same(leaf->type, before, after)))
                rt_edit_write(out, leaf->type, before, after);
        }
    }
}

/* A sequence being edited in place. Once an insert would overwrite old items, they are read from a
 * copy. */
typedef struct rewrite {
    const rt_type *type;
    void *value;
    char *copy;
    const char *next_old;
    size_t item_size;
    uint32_t old_left, written;
} rewrite;

static void keep(rt_reader *in, rewrite *list, uint32_t count)
{
    if (!rt_reader_require(in, count <= list->old_left &&
                                   count <= list->type->capacity - list->written))
        return;
    void *to = rt_item(list->type, list->value, list->written);
    if (to != list->next_old)
        memmove(to, list->next_old, count * list->item_size);
    list->next_old += count * list->item_size;
    list->old_left -= count;
    list->written += count;
}

static void insert(rt_reader *in, rewrite *list, uint32_t count)
{
    const rt_type *type = list->type;
    if (!rt_reader_require(in, count <= type->capacity - list->written))
        return;
    if (!list->copy && list->old_left > 0)
        list->next_old = list->copy =
            rt_duplicate(list->next_old, list->old_left * list->item_size);
    if (!type->item) {
        rt_read_bytes(in, rt_item(type, list->value, list->written), count);
        list->written += count;
    }
    for (uint32_t i = 0; type->item && i < count && rt_reader_ok(in); i++)
        rt_value_read(in, type->item, rt_item(type, list->value, list->written++), RT_WIRE);
}

static void read_sequence(rt_reader *in, const rt_type *type, void *value)
{
    rewrite list = {.type = type, .value = value, .next_old = rt_item(type, value, 0)};
    list.item_size = rt_item_size(type);
    list.old_left = rt_item_count(type, value);
    for (operation next; (next = (operation)rt_read_bits(in, 2)) != END;) {
        keep(in, &list, rt_read_golomb(in, KEPT_ORDER));
        uint32_t count = next == PATCH ? 1 : rt_read_golomb(in, 0) + 1;
        if (next == INSERT) {
            insert(in, &list, count);
        } else if (next == DELETE && rt_reader_require(in, count <= list.old_left)) {
            list.next_old += count * list.item_size;
            list.old_left -= count;
        } else if (next == PATCH) {
            keep(in, &list, 1);
            if (rt_reader_ok(in) && type->item)
                rt_edit_read(in, type->item, rt_item(type, value, list.written - 1));
            else if (rt_reader_ok(in))
                rt_read_bytes(in, rt_item(type, value, list.written - 1), 1);
        }
    }
    keep(in, &list, list.old_left);
    *(uint32_t *)value = list.written;
    free(list.copy);
    for (uint32_t i = 1; type->kind == RT_KIND_MAP && i < list.written && rt_reader_ok(in); i++)
        rt_reader_require(
            in, rt_entry_compare(type, rt_item(type, value, i - 1), rt_item(type, value, i)) < 0);
}

void rt_edit_read(rt_reader *in, const rt_type *type, void *value)
{
    if (type->kind <= RT_KIND_TEXT) {
        rt_value_read(in, type, value, RT_WIRE);
    } else if (type->kind != RT_KIND_STRUCT) {
        read_sequence(in, type, value);
    } else {
        for (const rt_leaf *leaf = type->leaves; leaf < type->leaves + type->leaf_count; leaf++)
            if (rt_read_flag(in))
                rt_edit_read(in, leaf->type, rt_at(value, leaf->offset));
    }
}
