/* Rooms on the disk, in DATA/rooms. ID.room is a room exactly as the server stopped it. ID.world is
 * a lasting room's latest regular save, which play has gone on from.
 *
 *   "roomtick room\n", byte version (1), u64 when it was saved in Unix ms,
 *   an image with its schema, and BLAKE2b of all that (16) */
#ifndef RT_SERVER_SAVED_ROOM_H
#define RT_SERVER_SAVED_ROOM_H

#include "lobby/lobby.h"

typedef enum rt_saving { RT_SAVED_AT_STOP, RT_SAVED_IN_PLAY } rt_saving;

/* These log what fails. What is saved at a stop is durable only after the sync. */
bool rt_save_room(const char *data_dir, uint64_t room, rt_bytes image, rt_saving when);
void rt_sync_saved_rooms(const char *data_dir);

/* For a room that runs again: its file no longer says how the room stopped. */
void rt_mark_resumed(const char *data_dir, uint64_t room, bool is_lasting);
void rt_forget_saved_room(const char *data_dir, uint64_t room);

/* The image borrows from the file's bytes. */
rt_result rt_read_saved_room(rt_bytes file, rt_image *image, uint64_t *saved_ms, rt_error *error);
/* Gives each saved room to the lobby. One that is refused is named in the log and left as it is. */
void rt_resume_saved_rooms(const char *data_dir, rt_lobby *lobby);

#endif
