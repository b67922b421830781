/* Functions that encode, decode and hash. JSON and YAML come out in Terraform's own spelling. */
#include "template/functions_internal.h"

#include "base/each.h"

#include <yaml.h>

/* Go also escapes what means something in HTML, and JavaScript's two other line ends. */
static void write_json_string(GString *out, const char *text)
{
    static const char meant[] = "\"\\\b\f\n\r\t", written[] = "\"\\bfnrt";
    g_string_append_c(out, '"');
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar c = g_utf8_get_char(text);
        const char *known = strchr(meant, *text);
        if (known)
            g_string_append_printf(out, "\\%c", written[known - meant]);
        else if (c < ' ' || strchr("<>&", *text) || c == 0x2028 || c == 0x2029)
            g_string_append_printf(out, "\\u%04x", c);
        else
            g_string_append_unichar(out, c);
    }
    g_string_append_c(out, '"');
}

/* Null, a boolean or a number, which JSON and YAML spell alike. */
static char *bare_text(const Value *value)
{
    if (value->kind == VALUE_NUMBER)
        return number_format(value);
    return g_strdup(value->kind == VALUE_NULL ? "null" : value->truth ? "true" : "false");
}

static void write_json(GString *out, const Value *value)
{
    if (out->len > TEMPLATE_SIZE_LIMIT)
        return;
    if (value->kind == VALUE_STRING) {
        write_json_string(out, value->text);
    } else if (!value->items) {
        g_autofree char *text = bare_text(value);
        g_string_append(out, text);
    } else {
        g_string_append_c(out, value->keys ? '{' : '[');
        EACH (const Value, item, value->items) {
            g_string_append(out, item_index ? "," : "");
            if (value->keys) {
                write_json(out, value_key(value, item_index));
                g_string_append_c(out, ':');
            }
            write_json(out, item);
        }
        g_string_append_c(out, value->keys ? '}' : ']');
    }
}

const Value *value_to_json(Evaluation *eval, const Value *value)
{
    GString *out = g_string_new(NULL);
    write_json(out, value);
    return string_take(eval, g_string_free(out, FALSE));
}

static const Value *encode_json(const FunctionCall *call)
{
    return value_to_json(call->eval, call->at[0]);
}

static const Value *decode_json(const FunctionCall *call)
{
    json_error_t error;
    json_auto_t *json = json_loads(call->at[0]->text, JSON_DECODE_ANY, &error);
    return json ? value_from_json(call->eval, json)
                : evaluation_fail(call->eval, "the string is not valid JSON, at its byte %d",
                                  error.position);
}

static bool emit_scalar(yaml_emitter_t *emitter, const char *text, yaml_scalar_style_t style)
{
    yaml_event_t event;
    return yaml_scalar_event_initialize(&event, NULL, NULL, (yaml_char_t *)text, -1, 1, 1, style) &&
           yaml_emitter_emit(emitter, &event);
}

static bool emit_yaml(yaml_emitter_t *emitter, const Value *value)
{
    if (value->text)
        return emit_scalar(emitter, value->text,
                           strchr(value->text, '\n') ? YAML_LITERAL_SCALAR_STYLE
                                                     : YAML_DOUBLE_QUOTED_SCALAR_STYLE);
    if (!value->items) {
        g_autofree char *bare = bare_text(value);
        return emit_scalar(emitter, bare, YAML_PLAIN_SCALAR_STYLE);
    }
    yaml_event_t event;
    bool fine = value->keys ? yaml_mapping_start_event_initialize(&event, NULL, NULL, 1,
                                                                  YAML_BLOCK_MAPPING_STYLE)
                            : yaml_sequence_start_event_initialize(&event, NULL, NULL, 1,
                                                                   YAML_BLOCK_SEQUENCE_STYLE);
    fine = fine && yaml_emitter_emit(emitter, &event);
    EACH (const Value, item, value->items)
        fine = fine && (!value->keys || emit_yaml(emitter, value_key(value, item_index))) &&
               emit_yaml(emitter, item);
    return fine &&
           (value->keys ? yaml_mapping_end_event_initialize(&event)
                        : yaml_sequence_end_event_initialize(&event)) &&
           yaml_emitter_emit(emitter, &event);
}

static int append_output(void *text, unsigned char *chunk, size_t size)
{
    return g_string_append_len(text, (const char *)chunk, (gssize)size)->len <= TEMPLATE_SIZE_LIMIT;
}

static const Value *encode_yaml(const FunctionCall *call)
{
    const Value *value = call->at[0];
    g_autoptr(GString) out = g_string_new(NULL);
    yaml_emitter_t emitter;
    yaml_event_t event;
    if (!yaml_emitter_initialize(&emitter))
        g_error("out of memory");
    yaml_emitter_set_output(&emitter, append_output, out);
    yaml_emitter_set_unicode(&emitter, 1);

    /* Terraform ends the document with "..." after a bare value, and only then. */
    bool fine = yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING) &&
                yaml_emitter_emit(&emitter, &event) &&
                yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 1) &&
                yaml_emitter_emit(&emitter, &event) && emit_yaml(&emitter, value) &&
                yaml_document_end_event_initialize(&event, value->items || value->text) &&
                yaml_emitter_emit(&emitter, &event);
    yaml_emitter_delete(&emitter);
    if (!evaluation_allows(call->eval, out->len))
        return NULL;
    if (!fine)
        g_error("out of memory");
    return string_new(call->eval, out->str, out->len);
}

static const Value *encode_base64(const FunctionCall *call)
{
    return string_take(call->eval,
                       g_base64_encode((guchar *)call->at[0]->text, call->at[0]->length));
}

/* GLib skips whatever is not base64, where Terraform skips only line ends. */
static const Value *decode_base64(const FunctionCall *call)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *c = call->at[0]->text; *c; c++)
        if (*c != '\r' && *c != '\n')
            g_string_append_c(text, *c);
    const char *padding =
        text->str + strspn(text->str, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/");
    if (text->len % 4 || !g_strv_contains(WORDS("", "=", "=="), padding))
        return evaluation_fail(call->eval, "the string is not base64");
    gsize size = 0;
    g_autofree char *data = (char *)g_base64_decode(text->str, &size);
    return string_new(call->eval, data, size);
}

static const Value *encode_url(const FunctionCall *call)
{
    return string_take(call->eval,
                       g_strdelimit(g_uri_escape_string(call->at[0]->text, " ", FALSE), " ", '+'));
}

static const Value *hash_in_hex(const FunctionCall *call)
{
    return string_take(call->eval,
                       g_compute_checksum_for_string((GChecksumType)call->function->variant,
                                                     call->at[0]->text, -1));
}

static const Value *hash_in_base64(const FunctionCall *call)
{
    guint8 digest[64];
    gsize size = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new((GChecksumType)call->function->variant);
    g_checksum_update(checksum, (guchar *)call->at[0]->text, -1);
    g_checksum_get_digest(checksum, digest, &size);
    return string_take(call->eval, g_base64_encode(digest, size));
}

const Function encoding_functions[] = {
    {"base64decode", "s", decode_base64},
    {"base64encode", "s", encode_base64},
    {"base64sha256", "s", hash_in_base64, G_CHECKSUM_SHA256},
    {"base64sha512", "s", hash_in_base64, G_CHECKSUM_SHA512},
    {"jsondecode", "s", decode_json},
    {"jsonencode", "v", encode_json},
    {"md5", "s", hash_in_hex, G_CHECKSUM_MD5},
    {"sha1", "s", hash_in_hex, G_CHECKSUM_SHA1},
    {"sha256", "s", hash_in_hex, G_CHECKSUM_SHA256},
    {"sha512", "s", hash_in_hex, G_CHECKSUM_SHA512},
    {"urlencode", "s", encode_url},
    {"yamlencode", "v", encode_yaml},
    {0},
};
