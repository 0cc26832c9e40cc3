/* Included ahead of gen.c on Windows, whose C library lacks these calls or means less by them. */
#include <direct.h>
#include <errno.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <windows.h>

/* A drive exists too, although making it fails in another way. */
static inline int make_folder(const char *path)
{
    if (GetFileAttributesA(path) == INVALID_FILE_ATTRIBUTES)
        return _mkdir(path);
    errno = EEXIST;
    return -1;
}

static inline int move_over(const char *from, const char *to)
{
    if (MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING))
        return 0;
    errno = EACCES;
    return -1;
}

#define mkdir(path, mode) make_folder(path)
#define rename move_over
#define realpath(path, resolved) _strdup(path)
