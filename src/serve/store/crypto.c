#include "serve/store/crypto.h"

#include <openssl/evp.h>
#include <stdbool.h>
#include <unistd.h>

enum { NONCE_SIZE = 12, TAG_SIZE = 16 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_CIPHER_CTX, EVP_CIPHER_CTX_free)

static void fill_at_random(void *bytes, size_t size)
{
    if (getentropy(bytes, size) != 0)
        g_error("the system gives no randomness");
}

GBytes *crypto_random_bytes(size_t size)
{
    void *bytes = g_malloc(size);
    fill_at_random(bytes, size);
    return g_bytes_new_take(bytes, size);
}

/* Works in place on the `size` bytes between the nonce and the tag of `buffer`. */
static bool transform(GBytes *key, const char *label, guint8 *buffer, size_t size, bool encrypts)
{
    g_autoptr(EVP_CIPHER_CTX) cipher = EVP_CIPHER_CTX_new();
    guint8 *text = buffer + NONCE_SIZE, *tag = text + size;
    int written = 0;
    return cipher &&
           EVP_CipherInit_ex(cipher, EVP_aes_256_gcm(), NULL, g_bytes_get_data(key, NULL), buffer,
                             encrypts) &&
           EVP_CipherUpdate(cipher, NULL, &written, (const guint8 *)label, (int)strlen(label)) &&
           EVP_CipherUpdate(cipher, text, &written, text, (int)size) &&
           (encrypts || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, TAG_SIZE, tag)) &&
           EVP_CipherFinal_ex(cipher, tag, &written) &&
           (!encrypts || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, TAG_SIZE, tag));
}

GBytes *crypto_encrypt(GBytes *key, const char *label, const char *text)
{
    guint size = (guint)strlen(text);
    GByteArray *buffer = g_byte_array_set_size(g_byte_array_new(), NONCE_SIZE);
    fill_at_random(buffer->data, NONCE_SIZE);
    g_byte_array_append(buffer, (const guint8 *)text, size);
    g_byte_array_set_size(buffer, buffer->len + TAG_SIZE);
    if (!transform(key, label, buffer->data, size, true))
        g_error("OpenSSL cannot encrypt");
    return g_byte_array_free_to_bytes(buffer);
}

char *crypto_decrypt(GBytes *key, const char *label, GBytes *encrypted)
{
    size_t size = g_bytes_get_size(encrypted);
    if (size < NONCE_SIZE + TAG_SIZE)
        return NULL;
    g_autofree guint8 *buffer = g_memdup2(g_bytes_get_data(encrypted, NULL), size);
    size -= NONCE_SIZE + TAG_SIZE;
    return transform(key, label, buffer, size, false) ? g_strndup((char *)buffer + NONCE_SIZE, size)
                                                      : NULL;
}
