add_executable(rtc_mirror mirror/mirror.c)
target_include_directories(rtc_mirror PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(rtc_mirror PRIVATE roomtick_udp)
