#include "quest.h"

RT_GAME(.create = NULL)
