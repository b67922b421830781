/* Functions on IP networks. */
#include "template/functions_internal.h"

#include <arpa/inet.h>

typedef struct {
    int family;
    guint8 bytes[16];
    int bits, prefix; /* of an address, and of the part that names the network */
} Network;

/* Writes `number` into the bits from `start` up to `end`. A negative one counts from the top. */
static void set_bits(Network *network, int start, int end, int64_t number)
{
    for (int bit = end - 1; bit >= start; bit--, number >>= 1) {
        guint8 mask = (guint8)(0x80 >> bit % 8), *byte = &network->bytes[bit / 8];
        *byte = number & 1 ? *byte | mask : *byte & (guint8)~mask;
    }
}

static bool fits(int64_t number, int64_t bits)
{
    return bits >= 63 || (number < 0 ? ~number : number) >> bits == 0;
}

static bool read_network(const FunctionCall *call, Network *network)
{
    g_auto(GStrv) parts = g_strsplit(call->at[0]->text, "/", 2);
    bool six = strchr(call->at[0]->text, ':');
    *network = (Network){six ? AF_INET6 : AF_INET, .bits = six ? 128 : 32};
    guint64 prefix = 0;
    if (g_strv_length(parts) != 2 || inet_pton(network->family, parts[0], network->bytes) != 1 ||
        !g_ascii_string_to_unsigned(parts[1], 10, 0, (guint64)network->bits, &prefix, NULL))
        return evaluation_fail(call->eval, "expected a network such as 10.0.0.0/16");
    network->prefix = (int)prefix;
    set_bits(network, network->prefix, network->bits, 0);
    return true;
}

static const Value *address_text(Evaluation *eval, const Network *network, bool with_prefix)
{
    char address[INET6_ADDRSTRLEN];
    inet_ntop(network->family, network->bytes, address, sizeof address);
    return string_take(eval, with_prefix ? g_strdup_printf("%s/%d", address, network->prefix)
                                         : g_strdup(address));
}

static const Value *host(const FunctionCall *call)
{
    Network network;
    if (!read_network(call, &network))
        return NULL;
    if (!fits(call_integer(call, 1), network.bits - network.prefix))
        return evaluation_fail(call->eval, "the network has no host of this number");
    set_bits(&network, network.prefix, network.bits, call_integer(call, 1));
    return address_text(call->eval, &network, false);
}

static const Value *netmask(const FunctionCall *call)
{
    Network network;
    if (!read_network(call, &network))
        return NULL;
    if (network.family != AF_INET)
        return evaluation_fail(call->eval, "only IPv4 networks have a netmask");
    set_bits(&network, 0, network.prefix, -1);
    return address_text(call->eval, &network, false);
}

static const Value *subnet(const FunctionCall *call)
{
    Network network;
    int64_t added = call_integer(call, 1), number = call_integer(call, 2);
    if (!read_network(call, &network))
        return NULL;
    if (added < 0 || added > network.bits - network.prefix || number < 0 || !fits(number, added))
        return evaluation_fail(call->eval, "the network has no subnet of this size and number");
    set_bits(&network, network.prefix, network.prefix + (int)added, number);
    network.prefix += (int)added;
    return address_text(call->eval, &network, true);
}

const Function address_functions[] = {
    {"cidrhost", "si", host},
    {"cidrnetmask", "s", netmask},
    {"cidrsubnet", "sii", subnet},
    {0},
};
