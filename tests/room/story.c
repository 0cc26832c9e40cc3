#include "room/story.h"
#include "base/rooms.h"

#include <stdio.h>

typedef struct phrases {
    char text[4096];
} phrases;

static rt_room *current;
static phrases told;

static void add(phrases *to, const char *format, va_list arguments)
{
    size_t size = strlen(to->text);
    if (size + 400 > sizeof to->text)
        return;
    size += (size_t)snprintf(to->text + size, 3, "%s", size ? ", " : "");
    vsnprintf(to->text + size, sizeof to->text - size, format, arguments);
}

__attribute__((format(printf, 2, 3))) static void say(phrases *to, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(to, format, arguments);
    va_end(arguments);
}

void tell(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(&told, format, arguments);
    va_end(arguments);
}

const char *story(void)
{
    static phrases taken;
    taken = told;
    told.text[0] = '\0';
    return taken.text;
}

static void describe_post(phrases *to, const rt_room *room, rt_bytes post)
{
    rt_reader in = rt_reader_of(post);
    uint32_t tag = (uint32_t)rt_read_varint(&in);
    uint32_t number = tag % 2 ? 0 : (uint32_t)rt_read_varint(&in);
    if (tag == RT_POST_REFUSAL) {
        const char *reason = rt_reason_name((rt_reason)rt_read_varint(&in));
        rt_bytes detail = rt_read_blob(&in);
        say(to, "#%u %s: %.*s", number, reason, (int)detail.size, (const char *)detail.data);
    } else {
        const rt_message_type *declared = &room->schema->messages.items[(tag - 1) / 2];
        const rt_type *record = tag % 2 ? declared->record : declared->reply;
        int32_t *value = rt_allocate(1, record->size);
        rt_value_read(&in, record, value, RT_WIRE);
        if (tag % 2)
            say(to, "%s %d", record->name, *value);
        else
            say(to, "#%u %s %d", number, record->name, *value);
        free(value);
    }
    assert_true(rt_reader_done(&in));
}

const char *take_posts(rt_room *room, rt_seat seat)
{
    static phrases posts;
    posts.text[0] = '\0';
    rt_queue *queues[] = {&room->seats[seat].outbox.queue, &room->seats[seat].unreliable};
    for (size_t i = 0; i < RT_LENGTH(queues); i++)
        for (size_t at = 0; at < rt_queue_size(queues[i]);)
            describe_post(&posts, room, rt_queue_blob(queues[i], &at));
    confirm_posts(room, seat);
    rt_queue_drop(queues[1], rt_queue_size(queues[1]));
    return posts.text;
}

static void on_unseat(void *context, rt_seat seat, rt_reason reason, const char *detail)
{
    (void)context;
    const char *posts = take_posts(current, seat);
    tell("unseat %d %s \"%s\"%s%s", seat, rt_reason_name(reason), detail, *posts ? " after " : "",
         posts);
}

static void on_log(void *context, const char *line)
{
    (void)context;
    tell("log: %s", line);
}

int close_room(void **state)
{
    (void)state;
    rt_rules *rules = current ? current->rules : NULL;
    rt_room_destroy(current);
    rt_rules_destroy(rules);
    current = NULL;
    story();
    return 0;
}

rt_room *open_room(const char *schema, const char *settings, const void *callbacks)
{
    char text[4096];
    snprintf(text, sizeof text, "%s\n%s\n", schema, settings);
    close_room(NULL);
    current =
        create_room(make_rules(text, callbacks), 1, NULL, (rt_room_hooks){on_unseat, on_log, NULL});
    return current;
}
