/* The verbs that only workers can answer. survey.h has their side. */
#include "server/verbs.h"

#include "base/text.h"
#include "server/admin.h"
#include "server/survey.h"
#include "server/words.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_METERED_S = 60 };

typedef struct rt_survey {
    uint64_t key, room;
    rt_survey_kind kind;      /* of the last question */
    pid_t awaited[RT_ROUTES]; /* by route, the process that owes an answer */
    uint32_t route;           /* of a room's meter */
    uint64_t stop_us;
    RT_ARRAY(uint64_t) tasks; /* all who ask for one room's bandwidth share one measurement */
    rt_queue rows;
    uint64_t number; /* the sum of the answers' */
    bool has_failed;
} rt_survey;

static void ask(rt_node *node, rt_survey *survey, uint32_t route, const char *search)
{
    survey->awaited[route] = node->workers[route].process.id;
    rt_crew_tell(node, route,
                 &(rt_memo){RT_MEMO_SURVEY, .room = survey->room, .key = survey->key,
                            .number = survey->kind, .body = rt_bytes_of_text(search)});
}

static rt_survey *open_survey(const rt_node *node, rt_survey_kind kind, const rt_lobby_room *room)
{
    rt_surveys *surveys = rt_admin_surveys(node);
    rt_survey *survey = &RT_APPEND(surveys->open);
    *survey = (rt_survey){++surveys->last_key, room ? room->entry.listing.id : 0, kind,
                          .route = room ? room->route : 0, .stop_us = RT_NEVER};
    return survey;
}

static void await(rt_survey *survey, rt_task *task)
{
    RT_APPEND(survey->tasks) = task->id;
    task->pending++;
}

void rt_verb_connections(const rt_verb_call *asked)
{
    bool is_of_room = json_array_size(asked->words) > 0;
    const rt_lobby_room *room = is_of_room ? rt_verb_room(asked, 0) : NULL;
    if (is_of_room && !room)
        return;
    rt_survey *survey = open_survey(asked->node, RT_SURVEY_CONNECTIONS, room);
    await(survey, asked->task);
    for (uint32_t route = 1; route <= asked->node->worker_count; route++)
        if (!room || route == room->route)
            ask(asked->node, survey, route, asked->find);
}

void rt_verb_bandwidth(const rt_verb_call *asked)
{
    const rt_lobby_room *room = rt_verb_room(asked, 0);
    if (room && asked->seconds > MAX_METERED_S)
        rt_task_fail(asked->task, "a measurement lasts at most %d seconds", MAX_METERED_S);
    if (!room || asked->seconds > MAX_METERED_S)
        return;
    const rt_surveys *surveys = rt_admin_surveys(asked->node);
    for (uint32_t i = 0; i < surveys->open.count; i++) {
        rt_survey *running = &surveys->open.items[i];
        if (running->room == room->entry.listing.id && running->kind != RT_SURVEY_CONNECTIONS) {
            await(running, asked->task);
            return;
        }
    }
    rt_survey *survey = open_survey(asked->node, RT_SURVEY_START_METER, room);
    survey->stop_us = asked->node->now_us + RT_MAX(asked->seconds, 1) * 1000000ULL;
    await(survey, asked->task);
    ask(asked->node, survey, survey->route, "");
}

void rt_admin_surveyed(rt_node *node, uint32_t route, const rt_memo *memo)
{
    const rt_surveys *surveys = rt_admin_surveys(node);
    for (uint32_t i = 0; i < surveys->open.count; i++) {
        rt_survey *survey = &surveys->open.items[i];
        if (survey->key != memo->key || !survey->awaited[route])
            continue;
        survey->awaited[route] = 0;
        survey->has_failed |= memo->number == RT_SURVEY_FAILED;
        survey->number += memo->number;
        rt_queue_push(&survey->rows, memo->body);
    }
}

/* ---- Answers. Rules may have scribbled on the rows. ---- */

static json_t *number_json(double number)
{
    return json_real(isfinite(number) ? round(number * 10) / 10 : 0);
}

static json_t *text_json(char *text, size_t capacity)
{
    text[capacity - 1] = '\0';
    return rt_json_text(text);
}

/* The queue's rows, aligned and in order. Release with free(). */
static void *sort_rows(const rt_survey *survey, size_t size, size_t *count,
                       int (*order)(const void *, const void *))
{
    rt_bytes bytes = rt_queue_from(&survey->rows, 0);
    void *rows = rt_duplicate(bytes.data, bytes.size);
    *count = bytes.size / size;
    qsort(rows, *count, size, order);
    return rows;
}

static void list_connections(const rt_node *node, const rt_survey *survey, rt_task *task)
{
    size_t count;
    rt_connection_row *rows = sort_rows(survey, sizeof *rows, &count, rt_slowest_first);
    task->total = survey->number;
    for (rt_connection_row *row = rows; row < rows + RT_MIN(count, RT_MAX_SURVEYED_CONNECTIONS);
         row++) {
        const rt_lobby_room *room = rt_lobby_find_room(node->lobby, row->room);
        json_array_append_new(
            task->rows,
            json_pack("{sI so ss sI so so so so so sI sI so}", "room", (json_int_t)row->room,
                      "join_code", rt_join_code_json(row->room), "game",
                      room ? room->edition->schema->game : "", "seat", (json_int_t)row->seat,
                      "player", text_json(row->player, sizeof row->player), "transport",
                      *row->transport ? text_json(row->transport, sizeof row->transport)
                                      : json_string("away"),
                      "rtt_ms", number_json(row->rtt_us / 1000.0), "loss_down_percent",
                      number_json(row->loss_down * 100), "loss_up_percent",
                      number_json(row->loss_up * 100), "state_bytes", (json_int_t)row->state_bytes,
                      "connected_s", (json_int_t)row->connected_s, "name",
                      text_json(row->name, sizeof row->name)));
    }
    free(rows);
}

static int dearest_first(const void *a, const void *b)
{
    const rt_usage_row *left = a;
    const rt_usage_row *right = b;
    if (left->is_up != right->is_up)
        return left->is_up ? 1 : -1;
    return (left->bits < right->bits) - (left->bits > right->bits);
}

static void list_usage(const rt_survey *survey, rt_task *task)
{
    size_t count;
    rt_usage_row *rows = sort_rows(survey, sizeof *rows, &count, dearest_first);
    double seconds = (double)RT_MAX(survey->number, 1) / 1e6;
    double sums[2] = {0};
    for (size_t i = 0; i < count; i++)
        sums[rows[i].is_up] += (double)rows[i].bits;
    for (rt_usage_row *row = rows; row < rows + count; row++)
        json_array_append_new(
            task->rows,
            json_pack("{ss so so so so so}", "way", row->is_up ? "up" : "down", "kind",
                      text_json(row->kind, sizeof row->kind), "name",
                      text_json(row->name, sizeof row->name), "bytes_per_s",
                      number_json((double)row->bits / 8 / seconds), "percent",
                      number_json((double)row->bits * 100 / sums[row->is_up]), "per_s",
                      row->count ? number_json((double)row->count / seconds) : json_null()));
    free(rows);
}

static void release(rt_survey *survey)
{
    free(survey->tasks.items);
    free(survey->rows.data);
}

static void finish(rt_node *node, rt_survey *survey)
{
    for (uint32_t i = 0; i < survey->tasks.count; i++) {
        rt_task *task = rt_admin_task(node, survey->tasks.items[i]);
        if (survey->has_failed)
            rt_task_fail(task, "%s; try again",
                         survey->room ? "the room is starting, moving or ending"
                                      : "a worker has stopped");
        else if (survey->kind == RT_SURVEY_CONNECTIONS)
            list_connections(node, survey, task);
        else
            list_usage(survey, task);
        rt_admin_resume(node, task->id);
    }
    release(survey);
}

/* A worker that has died will never answer. */
static bool is_waiting(const rt_node *node, rt_survey *survey)
{
    bool waits = false;
    for (uint32_t route = 1; route <= node->worker_count; route++) {
        const rt_crew_member *worker = &node->workers[route];
        bool has_died = worker->is_gone || worker->process.id != survey->awaited[route];
        survey->has_failed |= survey->awaited[route] && has_died;
        waits |= survey->awaited[route] && !has_died;
    }
    return waits;
}

uint64_t rt_run_surveys(rt_node *node)
{
    rt_surveys *surveys = rt_admin_surveys(node);
    uint64_t due_us = RT_NEVER;
    for (uint32_t i = surveys->open.count; i-- > 0;) {
        rt_survey *survey = &surveys->open.items[i];
        if (is_waiting(node, survey))
            continue;
        if (survey->has_failed || survey->kind != RT_SURVEY_START_METER) {
            finish(node, survey);
            *survey = surveys->open.items[--surveys->open.count];
        } else if (node->now_us >= survey->stop_us) {
            survey->kind = RT_SURVEY_STOP_METER;
            ask(node, survey, survey->route, "");
        } else {
            due_us = RT_MIN(due_us, survey->stop_us);
        }
    }
    return due_us;
}

void rt_surveys_free(rt_surveys *surveys)
{
    for (uint32_t i = 0; i < surveys->open.count; i++)
        release(&surveys->open.items[i]);
    free(surveys->open.items);
}
