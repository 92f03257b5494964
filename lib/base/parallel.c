#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/memory.h"

enum { MAX_THREADS = 64, STACK = 256 << 10 };

struct loop {
	void (*task)(void *, size_t);
	void *context;
	size_t count;
	atomic_size_t next;
};

size_t jobs;

static _Thread_local bool inside;

static size_t
cores(void)
{
	cpu_set_t set;

	return sched_getaffinity(0, sizeof set, &set) ? 1 : (size_t)CPU_COUNT(&set);
}

static void *
work(void *argument)
{
	struct loop *loop = argument;

	inside = true;
	for (size_t i; (i = atomic_fetch_add(&loop->next, 1)) < loop->count;)
		loop->task(loop->context, i);
	inside = false;
	return NULL;
}

void
parallel(size_t count, void (*task)(void *, size_t), void *context)
{
	if (!jobs)
		jobs = cores();
	if (inside || count < 2 || jobs < 2) {
		for (size_t i = 0; i < count; i++)
			task(context, i);
		return;
	}
	struct loop loop = {task, context, count, 0};
	const size_t wanted = MIN(MIN(jobs, count), MAX_THREADS) - 1;
	pthread_t threads[MAX_THREADS];
	pthread_attr_t attributes;
	size_t started = 0;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK);
	/* Work meant for a thread that cannot start falls to the others. */
	while (started < wanted && !pthread_create(&threads[started], &attributes, work, &loop))
		started++;
	work(&loop);
	while (started)
		pthread_join(threads[--started], NULL);
	pthread_attr_destroy(&attributes);
}
