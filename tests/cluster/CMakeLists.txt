roomtick_game(till games/till.schema ${CMAKE_CURRENT_BINARY_DIR} games/till.c)
