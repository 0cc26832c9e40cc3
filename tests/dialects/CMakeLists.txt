set(schema ${CMAKE_CURRENT_SOURCE_DIR}/parlour.schema)
roomtick_game(parlour ${schema} ${CMAKE_CURRENT_BINARY_DIR} parlour_rules.c)
roomtick_game(faulty_parlour ${schema} ${CMAKE_CURRENT_BINARY_DIR} parlour_rules.c adapter/faulty.c)
