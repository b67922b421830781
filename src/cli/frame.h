/* Text on a terminal that the next drawing replaces. */
#pragma once

#include "cli/console.h"

typedef struct {
    const Console *terminal;
    int lines; /* that are on the screen */
} Frame;

/* Draws what `print` prints, cut to the size of the terminal. */
void frame_draw(Frame *frame, void (*print)(const Console *console, const void *data),
                const void *data);
