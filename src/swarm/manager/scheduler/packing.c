#include "swarm/manager/scheduler/packing.h"

/* Packing is NP-hard, so the work is bounded. It is counted in looks at a node. */
enum {
    SEARCH_EFFORT = 1000000,
    SEARCH_DEPTH = 1000, /* tasks; each may take a frame of the stack */
    TRIAL_EFFORT = 10000000,
    MOST_TRIALS = 64,
};

int64_t load_room(const Load *load)
{
    int64_t room = 0;
    for (guint seat = 0; seat < load->demand->ledger->size; seat++)
        room += demand_room(load->demand, seat);
    return room;
}

static int64_t amount_of(const Load *load, const Pool *pool)
{
    EACH (const Claim, claim, load->demand->claims)
        if (claim->pool == pool)
            return claim->amount;
    return 0;
}

bool loads_compete(const Load *a, const Load *b)
{
    bool share_pool = false;
    EACH (const Claim, claim, a->demand->claims)
        share_pool |= amount_of(b, claim->pool) > 0;
    for (guint seat = 0; share_pool && seat < a->demand->ledger->size; seat++)
        if (demand_room(a->demand, seat) && demand_room(b->demand, seat))
            return true;
    return false;
}

/* Whether the Loads want more of a pool than all the nodes that they could use have. */
static bool overdraw(const GPtrArray *loads, const Pool *pool, guint seats)
{
    double wanted = 0, left = 0;
    EACH (const Load, load, loads)
        wanted += (double)load->count * (double)amount_of(load, pool);
    for (guint seat = 0; seat < seats; seat++) {
        bool usable = false;
        EACH (const Load, load, loads)
            usable = usable || (amount_of(load, pool) && demand_room(load->demand, seat));
        left += usable ? (double)pool->free[seat] : 0;
    }
    return wanted > left;
}

typedef struct {
    const GPtrArray *loads;
    int64_t effort; /* what is left of it */
} Search;

/* Whether `left` tasks of Load `index` may fit from seat `first` on, and then all later Loads. */
static bool may_fit(Search *search, guint index, guint first, int64_t left)
{
    if (left == 0) {
        const Load *next = each_item(search->loads, index + 1);
        return !next || may_fit(search, index + 1, 0, next->count);
    }
    const Demand *demand = ((Load *)search->loads->pdata[index])->demand;
    int64_t ahead = 0;
    for (guint seat = first; seat < demand->ledger->size; seat++, search->effort--)
        ahead += demand_room(demand, seat);
    if (search->effort < 0)
        return true;

    for (guint seat = first; ahead >= left; seat++) {
        int64_t room = demand_room(demand, seat);
        ahead -= room;
        for (int64_t count = MIN(room, left); count > 0 && count + ahead >= left; count--) {
            demand_imagine(demand, seat, count);
            bool fits = may_fit(search, index, seat + 1, left - count);
            demand_imagine(demand, seat, -count);
            if (fits)
                return true;
        }
    }
    return false;
}

bool loads_cannot_fit(const GPtrArray *loads)
{
    const Load *first = loads->pdata[0];
    EACH (const Claim, claim, first->demand->claims)
        if (overdraw(loads, claim->pool, first->demand->ledger->size))
            return true;
    int64_t tasks = 0;
    EACH (const Load, load, loads)
        tasks += load->count;
    return tasks <= SEARCH_DEPTH && !may_fit(&(Search){loads, SEARCH_EFFORT}, 0, 0, first->count);
}

typedef struct {
    const Demand *demand;
    guint seat;
} Imagined;

static void try_order(const GPtrArray *loads, GRand *random)
{
    g_autoptr(GArray) placed = g_array_new(FALSE, FALSE, sizeof(Imagined));
    EACH (Load, load, loads)
        for (int64_t i = 0; i < load->count; i++) {
            const Demand *demand = load->demand;
            guint seat = demand_choose(demand, g_rand_int(random) % demand->ledger->size);
            if (seat == NO_SEAT) {
                load->unlucky = true;
                break;
            }
            demand_imagine(demand, seat, 1);
            g_array_append_vals(placed, &(Imagined){demand, seat}, 1);
        }
    for (guint i = 0; i < placed->len; i++) {
        const Imagined *task = &g_array_index(placed, Imagined, i);
        demand_imagine(task->demand, task->seat, -1);
    }
}

void loads_try_orders(const GPtrArray *loads)
{
    if (loads->len < 2)
        return;
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    int64_t effort = 1;
    EACH (Load, load, loads) {
        g_ptr_array_add(order, load);
        effort += load->count * load->demand->ledger->size;
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int64_t trials = CLAMP(TRIAL_EFFORT / effort, 1, MOST_TRIALS); trials > 0; trials--) {
        for (guint i = order->len - 1; i > 0; i--) {
            guint other = g_rand_int(random) % (i + 1);
            void *moved = order->pdata[i];
            order->pdata[i] = order->pdata[other];
            order->pdata[other] = moved;
        }
        try_order(order, random);
    }
}
