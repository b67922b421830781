#include "swarm/manager/scheduler/packing.h"

/* Packing is NP-hard, so the work is bounded. It is counted in checks of a node. */
enum {
    SEARCH_EFFORT = 1000000,
    SEARCH_DEPTH = 1000, /* tasks; each may take a frame of the stack */
    TRIAL_EFFORT = 10000000,
    MAX_TRIALS = 64,
};

int64_t load_room(const Load *load)
{
    int64_t room = 0;
    for (guint node_index = 0; node_index < load->demand->capacity->size; node_index++)
        room += demand_room(load->demand, node_index);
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
    for (guint node_index = 0; share_pool && node_index < a->demand->capacity->size; node_index++)
        if (demand_room(a->demand, node_index) && demand_room(b->demand, node_index))
            return true;
    return false;
}

/* Whether the Loads want more of a pool than all the nodes that they could use have. */
static bool exceeds_pool(const GPtrArray *loads, const Pool *pool, guint indexes)
{
    double wanted = 0, left = 0;
    EACH (const Load, load, loads)
        wanted += (double)load->count * (double)amount_of(load, pool);
    for (guint node_index = 0; node_index < indexes; node_index++) {
        bool usable = false;
        EACH (const Load, load, loads)
            usable = usable || (amount_of(load, pool) && demand_room(load->demand, node_index));
        left += usable ? (double)pool->free[node_index] : 0;
    }
    return wanted > left;
}

typedef struct {
    const GPtrArray *loads;
    int64_t effort; /* what is left of it */
} Search;

/* Whether `left` tasks of Load `index` may fit from node `first` on, and then all later Loads. */
static bool may_fit(Search *search, guint index, guint first, int64_t left)
{
    if (left == 0) {
        const Load *next = each_item(search->loads, index + 1);
        return !next || may_fit(search, index + 1, 0, next->count);
    }
    const Demand *demand = ((Load *)search->loads->pdata[index])->demand;
    int64_t ahead = 0;
    for (guint node_index = first; node_index < demand->capacity->size;
         node_index++, search->effort--)
        ahead += demand_room(demand, node_index);
    if (search->effort < 0)
        return true;

    for (guint node_index = first; ahead >= left; node_index++) {
        int64_t room = demand_room(demand, node_index);
        ahead -= room;
        for (int64_t count = MIN(room, left); count > 0 && count + ahead >= left; count--) {
            demand_reserve(demand, node_index, count);
            bool fits = may_fit(search, index, node_index + 1, left - count);
            demand_reserve(demand, node_index, -count);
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
        if (exceeds_pool(loads, claim->pool, first->demand->capacity->size))
            return true;
    int64_t tasks = 0;
    EACH (const Load, load, loads)
        tasks += load->count;
    return tasks <= SEARCH_DEPTH && !may_fit(&(Search){loads, SEARCH_EFFORT}, 0, 0, first->count);
}

typedef struct {
    const Demand *demand;
    guint node_index;
} Reservation;

static void try_order(const GPtrArray *loads, GRand *random)
{
    g_autoptr(GArray) placed = g_array_new(FALSE, FALSE, sizeof(Reservation));
    EACH (Load, load, loads)
        for (int64_t i = 0; i < load->count; i++) {
            const Demand *demand = load->demand;
            guint node_index = demand_choose(demand, g_rand_int(random) % demand->capacity->size);
            if (node_index == NO_NODE) {
                load->failed_once = true;
                break;
            }
            demand_reserve(demand, node_index, 1);
            g_array_append_vals(placed, &(Reservation){demand, node_index}, 1);
        }
    for (guint i = 0; i < placed->len; i++) {
        const Reservation *task = &g_array_index(placed, Reservation, i);
        demand_reserve(task->demand, task->node_index, -1);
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
        effort += load->count * load->demand->capacity->size;
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int64_t trials = CLAMP(TRIAL_EFFORT / effort, 1, MAX_TRIALS); trials > 0; trials--) {
        for (guint i = order->len - 1; i > 0; i--) {
            guint other = g_rand_int(random) % (i + 1);
            void *moved = order->pdata[i];
            order->pdata[i] = order->pdata[other];
            order->pdata[other] = moved;
        }
        try_order(order, random);
    }
}
