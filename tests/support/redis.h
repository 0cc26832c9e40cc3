/* A real redis-server on a free loopback port, with a folder of its own. It dies with the test. */
#ifndef RT_TESTS_SUPPORT_REDIS_H
#define RT_TESTS_SUPPORT_REDIS_H

#include "base/testing.h"
#include "store/redis.h"

#include <fcntl.h>
#include <ftw.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct test_redis {
    const char *settings; /* lines of redis.conf, after those that make it durable; may be NULL */
    char folder[64], url[64];
    rt_redis_address address; /* of the cluster "main" */
    pid_t pid;
    FILE *log;
} test_redis;

static inline uint16_t free_loopback_port(void)
{
    struct sockaddr_in at = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof at;
    int probe = socket(AF_INET, SOCK_STREAM, 0);
    require(bind(probe, (struct sockaddr *)&at, size) == 0, "no free port");
    getsockname(probe, (struct sockaddr *)&at, &size);
    close(probe);
    return ntohs(at.sin_port);
}

static inline int remove_entry(const char *path, __attribute__((unused)) const struct stat *about,
                               __attribute__((unused)) int kind,
                               __attribute__((unused)) struct FTW *place)
{
    return remove(path);
}

static inline void remove_tree(const char *folder)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* As kill -9 does. Harmless if it is not running. */
static inline void kill_redis(test_redis *redis)
{
    if (!redis->pid)
        return;
    kill(redis->pid, SIGKILL);
    waitpid(redis->pid, NULL, 0);
    fclose(redis->log);
    redis->pid = 0;
}

static inline bool launch_redis(test_redis *redis)
{
    char path[96], line[512];
    snprintf(path, sizeof path, "%s/redis.conf", redis->folder);
    FILE *file = fopen(path, "we");
    require(file, "cannot write %s", path);
    fprintf(file,
            "bind 127.0.0.1\nport %u\ndir %s\nsave \"\"\nappendonly yes\nappendfsync always\n%s\n",
            redis->address.port, redis->folder, redis->settings ? redis->settings : "");
    fclose(file);
    int ends[2];
    require(pipe2(ends, O_CLOEXEC) == 0, "no pipe");
    redis->pid = fork();
    require(redis->pid >= 0, "cannot fork");
    if (redis->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(ends[1], STDOUT_FILENO);
        execlp("redis-server", "redis-server", path, NULL);
        _exit(1);
    }
    close(ends[1]);
    redis->log = fdopen(ends[0], "r");
    while (fgets(line, sizeof line, redis->log))
        if (strstr(line, "Ready to accept connections"))
            return true;
    kill_redis(redis);
    return false;
}

static inline test_redis start_redis(const char *settings)
{
    test_redis redis = {settings, "/tmp/roomtick-redis-XXXXXX"};
    require(mkdtemp(redis.folder), "no folder");
    for (int tries = 0; !redis.pid; tries++) { /* another program may take the port first */
        require(tries < 5, "redis-server does not start; is it installed?");
        snprintf(redis.url, sizeof redis.url, "redis://127.0.0.1:%u", free_loopback_port());
        rt_redis_parse(&redis.address, redis.url, NULL, NULL);
        launch_redis(&redis);
    }
    return redis;
}

/* Kills it if it runs, and starts it on the same port. */
static inline void restart_redis(test_redis *redis, bool with_data)
{
    kill_redis(redis);
    if (!with_data) {
        remove_tree(redis->folder);
        mkdir(redis->folder, 0700);
    }
    require(launch_redis(redis), "redis-server does not start again");
}

static inline void pause_redis(const test_redis *redis)
{
    kill(redis->pid, SIGSTOP);
    waitpid(redis->pid, NULL, WUNTRACED);
}

static inline void resume_redis(const test_redis *redis)
{
    kill(redis->pid, SIGCONT);
}

static inline void stop_redis(test_redis *redis)
{
    kill_redis(redis);
    remove_tree(redis->folder);
}

/* One command, in hiredis's format, which must succeed. Gives its reply if that is a number. */
static inline long long tell_redis(const test_redis *redis, const char *format, ...)
{
    rt_error error;
    redisContext *connection = rt_redis_connect(&redis->address, 60000, &error);
    require(connection, "%s", error.text);
    va_list arguments;
    va_start(arguments, format);
    redisReply *reply = redisvCommand(connection, format, arguments);
    va_end(arguments);
    require(reply && reply->type != REDIS_REPLY_ERROR, "%s: %s", format, reply ? reply->str : "");
    long long number = reply->integer;
    freeReplyObject(reply);
    redisFree(connection);
    return number;
}

#endif
