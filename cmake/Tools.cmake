# What `roomtick new`, `build` and `dev` need beside the program.
