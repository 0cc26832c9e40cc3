# A toolchain file that cross-compiles for 64-bit Windows with mingw-w64.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc)
# Take nothing from this machine's own /usr.
set(CMAKE_FIND_USE_CMAKE_SYSTEM_PATH OFF)
