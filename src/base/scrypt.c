#include "base/scrypt.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>

/* A state must stay in registers, at any level of optimization. */
#define INLINE static inline __attribute__((always_inline))

enum { STATES = 16, WORDS_IN_STATE = 16 }; /* a block has 2r states */

typedef guint32 Diagonal __attribute__((vector_size(16), aligned(8)));

/* Salsa20's 4 by 4 words, by diagonals. Then one step serves four quarter-rounds. */
typedef struct {
    Diagonal a, b, c, d;
} State;

typedef union {
    State states[STATES];
    guint32 words[STATES * WORDS_IN_STATE];
} Block;

INLINE Diagonal rotate(Diagonal x, unsigned bits)
{
    return x << bits | x >> (32 - bits);
}

INLINE State exclusive_or(State x, State y)
{
    return (State){x.a ^ y.a, x.b ^ y.b, x.c ^ y.c, x.d ^ y.d};
}

/* Each round works on the columns, and then transposes, so that the next works on the rows. */
INLINE State salsa20_8(State input)
{
    Diagonal a = input.a, b = input.b, c = input.c, d = input.d;
#pragma GCC unroll 8
    for (int round = 0; round < 8; round++) {
        b ^= rotate(a + d, 7);
        c ^= rotate(b + a, 9);
        d ^= rotate(c + b, 13);
        a ^= rotate(d + c, 18);
        const Diagonal was_b = b;
        b = (Diagonal){d[1], d[2], d[3], d[0]};
        c = (Diagonal){c[2], c[3], c[0], c[1]};
        d = (Diagonal){was_b[3], was_b[0], was_b[1], was_b[2]};
    }
    return (State){a + input.a, b + input.b, c + input.c, d + input.d};
}

/* scryptBlockMix of `one` XOR `other`. */
static void block_mix(const Block *one, const Block *other, Block *mixed)
{
    State x = exclusive_or(one->states[STATES - 1], other->states[STATES - 1]);
    for (size_t i = 0; i < STATES; i++) {
        x = salsa20_8(exclusive_or(x, exclusive_or(one->states[i], other->states[i])));
        mixed->states[i / 2 + i % 2 * (STATES / 2)] = x;
    }
}

/* scryptROMix, from table[0] into table[cost]. The table has one more block, to work in. */
static void ro_mix(Block *table, guint32 cost)
{
    static const Block zero;
    for (guint32 i = 0; i < cost; i++)
        block_mix(&table[i], &zero, &table[i + 1]);
    for (guint32 i = 0; i < cost; i++) {
        const Block *x = &table[cost + i % 2];
        block_mix(x, &table[x->states[STATES - 1].a[0] & (cost - 1)], &table[cost + 1 - i % 2]);
    }
}

/* Where the word at `index` of a Block is in the specification's order. */
static size_t place_of(size_t index)
{
    size_t diagonal = index / 4 % 4, step = index % 4;
    return index - index % WORDS_IN_STATE + (4 * diagonal + 5 * step) % WORDS_IN_STATE;
}

static bool pbkdf2(GBytes *password, const void *salt, size_t salt_size, void *key, size_t key_size)
{
    size_t size = 0;
    const char *text = g_bytes_get_data(password, &size);
    return size <= G_MAXINT && PKCS5_PBKDF2_HMAC(text, (int)size, salt, (int)salt_size, 1,
                                                 EVP_sha256(), (int)key_size, key);
}

bool scrypt(GBytes *password, GBytes *salt, guint32 cost, guint8 *key, size_t key_size)
{
    Block plain;
    if (!pbkdf2(password, g_bytes_get_data(salt, NULL), g_bytes_get_size(salt), &plain,
                sizeof plain))
        return false;

    size_t blocks = (size_t)cost + 2;
    g_autofree Block *table = g_new(Block, blocks);
    for (size_t i = 0; i < G_N_ELEMENTS(plain.words); i++)
        table[0].words[i] = GUINT32_FROM_LE(plain.words[place_of(i)]);
    ro_mix(table, cost);
    for (size_t i = 0; i < G_N_ELEMENTS(plain.words); i++)
        plain.words[place_of(i)] = GUINT32_TO_LE(table[cost].words[i]);
    OPENSSL_cleanse(table, blocks * sizeof *table);

    bool derived = pbkdf2(password, &plain, sizeof plain, key, key_size);
    OPENSSL_cleanse(&plain, sizeof plain);
    return derived;
}
