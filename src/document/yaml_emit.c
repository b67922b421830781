#include "document/yaml_emit.h"

#include "document/yaml_scalar.h"

#include <yaml.h>

static int append_output(void *text, unsigned char *chunk, size_t size)
{
    g_string_append_len(text, (const char *)chunk, (gssize)size);
    return 1;
}

static bool needs_quotes(const char *text)
{
    /* Besides these words, YAML 1.1 reads dates and 22:22 as something other than text. */
    static const char *const special[] = {"y", "n", "yes", "no", "on", "off", "<<", "=", NULL};
    json_auto_t *meaning = yaml_plain_value(text);
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return meaning || g_strv_contains(special, lower) ||
           (g_ascii_isdigit(*text) && !text[strspn(text, "0123456789:-._")]);
}

static int add_scalar(yaml_document_t *document, const char *text, yaml_scalar_style_t style)
{
    return yaml_document_add_scalar(document, NULL, (const yaml_char_t *)text, -1, style);
}

static int add_text(yaml_document_t *document, const char *text)
{
    return add_scalar(document, text,
                      strchr(text, '\n')   ? YAML_LITERAL_SCALAR_STYLE
                      : needs_quotes(text) ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                                           : YAML_ANY_SCALAR_STYLE);
}

static int add_value(yaml_document_t *document, const json_t *value)
{
    if (json_is_object(value)) {
        int mapping = yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE);
        JSON_EACH_MEMBER (key, member, value) {
            int key_node = add_text(document, key);
            yaml_document_append_mapping_pair(document, mapping, key_node,
                                              add_value(document, member));
        }
        return mapping;
    }
    if (json_is_array(value)) {
        int sequence = yaml_document_add_sequence(document, NULL, YAML_BLOCK_SEQUENCE_STYLE);
        JSON_EACH (item, value)
            yaml_document_append_sequence_item(document, sequence, add_value(document, item));
        return sequence;
    }
    if (json_is_string(value))
        return add_text(document, json_string_value(value));
    g_autofree char *text = json_format(value, 0);
    return add_scalar(document, text, YAML_PLAIN_SCALAR_STYLE);
}

char *yaml_format(const json_t *value)
{
    GString *text = g_string_new(NULL);
    yaml_emitter_t emitter;
    yaml_document_t document;
    if (!yaml_emitter_initialize(&emitter) ||
        !yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1))
        g_error("out of memory");
    yaml_emitter_set_output(&emitter, append_output, text);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);

    add_value(&document, value);
    yaml_emitter_dump(&emitter, &document); /* also releases the document */
    yaml_emitter_close(&emitter);
    yaml_emitter_delete(&emitter);
    return g_string_free(text, FALSE);
}
