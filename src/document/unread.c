#include "document/unread.h"

bool text_is_unread(const char *text)
{
    return text && strstr(text, UNREAD);
}

bool value_is_unread(const json_t *value)
{
    JSON_EACH (item, value)
        if (value_is_unread(item))
            return true;
    JSON_EACH_MEMBER (key, member, value)
        if (text_is_unread(key) || value_is_unread(member))
            return true;
    return text_is_unread(json_string_value(value));
}

GBytes *unread_content(void)
{
    return g_bytes_new_static(UNREAD, strlen(UNREAD));
}

bool content_is_unread(GBytes *content)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(content, &size);
    return size && memmem(data, size, UNREAD, strlen(UNREAD));
}
