roomtick_game(crier games/crier.schema ${CMAKE_CURRENT_BINARY_DIR} games/crier.c)
