/* An operator's bans. Each is answered once the database has it. */
#include "server/verbs.h"

#include "base/text.h"
#include "net/now.h"
#include "server/words.h"

#include <ctype.h>

enum { GUEST_DIGITS = 32 };

static json_t *describe_ban(const char *player, const char *game, uint64_t until_ms,
                            const char *reason)
{
    return json_pack("{so ss so so}", "player", rt_json_text(player), "game", *game ? game : "*",
                     "until", until_ms ? rt_json_time(until_ms) : json_string("for ever"), "reason",
                     rt_json_text(reason));
}

/* A ban on a name or on half an id would keep nobody out, and look as if it did. */
static bool read_player(const rt_verb_call *asked, rt_store_request *request)
{
    const char *given = rt_verb_word(asked, 0);
    char *id = request->player;
    RT_SET_TEXT(request->player, given);
    bool is_guest = strncasecmp(id, "guest:", 6) == 0 && strlen(id) == 6 + GUEST_DIGITS &&
                    strspn(id + 6, "0123456789abcdefABCDEF") == GUEST_DIGITS;
    bool is_user = strncasecmp(id, "user:", 5) == 0 && id[5] && strcmp(id, given) == 0;
    for (char *at = id; *at && (is_guest || *at != ':'); at++)
        *at = (char)tolower((unsigned char)*at);
    if (!is_guest && !is_user)
        rt_task_fail(asked->task,
                     "\"%s\" is no player's id, such as user:42; `admin players ROOM` lists them",
                     given);
    return is_guest || is_user;
}

/* A game that is no longer run may still have bans to lift. */
static bool read_game(const rt_verb_call *asked, rt_store_request *request)
{
    const char *given = rt_verb_word(asked, 1);
    if (!*given || strcmp(given, "*") == 0)
        return true;
    const rt_edition *edition = rt_lobby_find_game(asked->node->lobby, rt_bytes_of_text(given));
    RT_SET_TEXT(request->game, edition ? edition->schema->game : given);
    if (edition || request->verb == RT_STORE_LIFT)
        return true;
    rt_task_fail(asked->task, "this server runs no game called %s", given);
    return false;
}

static void take_change(const rt_errand *errand, const rt_store_answer *answer)
{
    rt_task *task = rt_admin_task(errand->context, errand->subject);
    if (answer->status == RT_STORE_MISSING)
        rt_task_fail(task,
                     "there is no such ban; give the player and the game as `admin bans` does");
    else if (answer->status != RT_STORE_OK)
        rt_task_fail(task, "this holds only until the server stops, as it cannot be stored: %s",
                     rt_store_status_text(answer->status));
    rt_admin_resume(errand->context, errand->subject);
}

static void submit(rt_node *node, rt_task *task, const rt_store_request *request,
                   void (*done)(const rt_errand *, const rt_store_answer *))
{
    task->pending++;
    rt_lobby_query(node->lobby, request, (rt_errand){done, node, .subject = task->id});
}

void rt_verb_ban(const rt_verb_call *asked)
{
    rt_store_request request = {.verb = RT_STORE_BAN};
    if (!read_player(asked, &request) || !read_game(asked, &request))
        return;
    if (strlen(asked->reason) > RT_MAX_DETAIL_BYTES) {
        rt_task_fail(asked->task, "a reason has at most %d bytes", RT_MAX_DETAIL_BYTES);
        return;
    }
    RT_SET_TEXT(request.text, asked->reason);
    request.until_ms = asked->seconds ? rt_unix_ms() + asked->seconds * 1000ULL : 0;
    json_array_append_new(asked->task->rows, describe_ban(request.player, request.game,
                                                          request.until_ms, request.text));
    submit(asked->node, asked->task, &request, take_change);
}

void rt_verb_unban(const rt_verb_call *asked)
{
    rt_store_request request = {.verb = RT_STORE_LIFT};
    if (read_player(asked, &request) && read_game(asked, &request))
        submit(asked->node, asked->task, &request, take_change);
}

static void take_page(const rt_errand *errand, const rt_store_answer *page)
{
    rt_task *task = rt_admin_task(errand->context, errand->subject);
    rt_store_request next = {RT_STORE_BANS, .count = RT_MAX_PAGE_ROWS};
    for (uint32_t i = 0; i < page->row_count; i++) {
        const rt_store_row *row = &page->rows[i];
        json_array_append_new(task->rows,
                              describe_ban(row->player, row->game, row->until_ms, row->text));
        RT_SET_TEXT(next.player, row->player);
        RT_SET_TEXT(next.game, row->game);
    }
    if (page->status != RT_STORE_OK)
        rt_task_fail(task, "the bans cannot be read: %s", rt_store_status_text(page->status));
    if (page->row_count == RT_MAX_PAGE_ROWS)
        submit(errand->context, task, &next, take_page);
    rt_admin_resume(errand->context, errand->subject);
}

void rt_verb_bans(const rt_verb_call *asked)
{
    submit(asked->node, asked->task, &(rt_store_request){RT_STORE_BANS, .count = RT_MAX_PAGE_ROWS},
           take_page);
}
