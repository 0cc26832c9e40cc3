roomtick_game(pond games/pond.schema ${CMAKE_CURRENT_BINARY_DIR} games/pond.c)
