/* Ends the process when a step that nothing can interrupt takes too long. */
#pragma once

#include "base/clock.h"

struct watchdog;

/* Unless it is ended within `patience`, logs `message` as service.failed and exits with 1. */
struct watchdog *watchdog_start(millis patience, const char *message);
void watchdog_end(struct watchdog *watchdog);
