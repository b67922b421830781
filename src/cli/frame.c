#include "cli/frame.h"

#include <sys/ioctl.h>

#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"
#define ERASE_BELOW "\033[J"

void frame_draw(Frame *frame, void (*print)(const Console *console, const void *data),
                const void *data)
{
    g_autofree char *text = NULL;
    size_t length = 0;
    const Console memory = {open_memstream(&text, &length), frame->terminal->colour};
    if (!memory.file)
        g_error("out of memory");
    print(&memory, data);
    fclose(memory.file);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);

    /* The cursor cannot go back to a line that has left the screen, and needs a row of its own. */
    FILE *file = frame->terminal->file;
    struct winsize size = {0};
    ioctl(fileno(file), TIOCGWINSZ, &size);
    int count = (int)g_strv_length(lines);
    int shown = size.ws_row > 2 && count >= size.ws_row ? size.ws_row - 2 : count;

    g_autoptr(GString) out = g_string_new("\r");
    if (frame->lines)
        g_string_append_printf(out, "\033[%dA", frame->lines);
    g_string_append(out, ERASE_BELOW WRAP_OFF);
    for (int i = 0; i < shown; i++)
        g_string_append_printf(out, "%s\n", lines[i]);
    if (shown < count)
        g_string_append_printf(out, "(%d more lines)\n", count - shown);
    fprintf(file, "%s" WRAP_ON, out->str);
    frame->lines = shown + (shown < count);
}
