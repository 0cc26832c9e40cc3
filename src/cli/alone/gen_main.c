/* roomtick-gen is `roomtick gen` for builds that have the client but not the server. */
#include "cli/cli.h"

int main(int count, char **words)
{
    return rt_command_gen(words + (count > 0));
}
