#include "docker/config_filter.h"

#define CONTENT_KEY "Data"

/* In [{"Spec": {"Data": ...}}] */
enum { ITEM_DEPTH = 2, SPEC_DEPTH = 3 };

static void end_item(ConfigFilter *filter, GString *text)
{
    size_t start = filter->scan.content, end = filter->scan.content_end;
    if (end <= start)
        return;
    g_autoptr(GString) rest =
        g_string_new_len(text->str + filter->scan.item, (gssize)(start - filter->scan.item));
    g_string_append_len(rest, text->str + end, (gssize)(filter->scan.at - end));
    json_auto_t *config = json_parse(rest->str, rest->len);
    if (config && !filter->keeps(config, filter->data)) {
        g_string_erase(text, (gssize)start, (gssize)(end - start));
        filter->scan.at -= end - start;
    }
}

/* Goes on to the next quote, which ends the string unless it is escaped. */
static void scan_string(ConfigFilter *filter, const GString *text)
{
    const char *quote = memchr(text->str + filter->scan.at, '"', text->len - filter->scan.at);
    filter->scan.at = quote ? (size_t)(quote - text->str) + 1 : text->len;
    size_t backslashes = 0;
    while (quote && *(quote - 1 - backslashes) == '\\')
        backslashes++;
    if (!quote || backslashes % 2)
        return;

    size_t start = filter->scan.string, end = filter->scan.at - 1;
    if (filter->scan.after_key) {
        filter->scan.content = start;
        filter->scan.content_end = end;
    }
    filter->scan.in_string = false;
    filter->scan.after_key = filter->scan.depth == SPEC_DEPTH &&
                             end - start == strlen(CONTENT_KEY) &&
                             memcmp(text->str + start, CONTENT_KEY, end - start) == 0;
}

static void scan_sign(ConfigFilter *filter, GString *text)
{
    char sign = text->str[filter->scan.at++];
    if (sign == '"') {
        filter->scan.in_string = true;
        filter->scan.string = filter->scan.at;
    } else if (sign != ':' && !g_ascii_isspace(sign)) {
        filter->scan.after_key = false;
    }
    if ((sign == '{' || sign == '[') && ++filter->scan.depth == ITEM_DEPTH) {
        filter->scan.item = filter->scan.at - 1;
        filter->scan.content = filter->scan.content_end = 0;
    }
    if ((sign == '}' || sign == ']') && filter->scan.depth && filter->scan.depth-- == ITEM_DEPTH)
        end_item(filter, text);
}

void config_filter_append(GString *text, const char *chunk, size_t size, void *data)
{
    ConfigFilter *filter = data;
    if (!text->len)
        *filter = (ConfigFilter){filter->keeps, filter->data};
    g_string_append_len(text, chunk, (gssize)size);
    while (filter->scan.at < text->len) {
        if (filter->scan.in_string)
            scan_string(filter, text);
        else
            scan_sign(filter, text);
    }
}
