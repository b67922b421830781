/* IP addresses and subnets, read as the engine reads them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { IPV4_BITS = 32, IPV6_BITS = 128 };

/* A subnet. An address is one whose length is its width. */
typedef struct {
    unsigned width; /* IPV4_BITS or IPV6_BITS */
    guint8 bytes[IPV6_BITS / 8];
    unsigned length;
} Prefix;

bool ip_parse(const char *text, Prefix *address);

/* "10.1.0.7/24". The host bits stay as they are written. */
bool prefix_parse(const char *text, Prefix *prefix);

/* The first and the last address. */
Prefix prefix_first(const Prefix *prefix);
Prefix prefix_last(const Prefix *prefix);

bool prefix_has_host_bits(const Prefix *prefix);
bool prefix_contains(const Prefix *outer, const Prefix *inner);

/* By first address, and a subnet before those within it. Host bits play no part. */
int prefix_compare(const Prefix *a, const Prefix *b);

/* One spelling for all that mean the same, as Docker 29 has it. Other text is copied. */
char *ip_normalize(const char *text);
char *prefix_normalize(const char *text);

/* A name server's address may end in a zone: "fe80::1%eth0". */
bool name_server_is_address(const char *text);
