roomtick_game(parlour ${CMAKE_CURRENT_SOURCE_DIR}/parlour.schema ${CMAKE_CURRENT_BINARY_DIR} parlour_rules.c)
