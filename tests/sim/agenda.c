#include "agenda.h"

static bool comes_before(const struct event *left, const struct event *right)
{
    return left->at_ms != right->at_ms ? left->at_ms < right->at_ms : left->sequence < right->sequence;
}

void agenda_add(struct agenda *agenda, struct event event)
{
    event.sequence = agenda->sequence++;
    size_t place = agenda->heap.count;
    (void)ARRAY_PUSH(agenda->heap);
    struct event *heap = agenda->heap.items;
    for (; place > 0 && comes_before(&event, &heap[(place - 1) / 2]); place = (place - 1) / 2)
        heap[place] = heap[(place - 1) / 2];
    heap[place] = event;
}

struct event agenda_take(struct agenda *agenda)
{
    REQUIRE(agenda->heap.count > 0);
    struct event *heap = agenda->heap.items;
    struct event first = heap[0];
    size_t count = --agenda->heap.count;
    size_t place = 0;
    for (size_t child = 1; child < count; child = 2 * place + 1) {
        child += child + 1 < count && comes_before(&heap[child + 1], &heap[child]);
        if (!comes_before(&heap[child], &heap[count]))
            break;
        heap[place] = heap[child];
        place = child;
    }
    heap[place] = heap[count];
    return first;
}
