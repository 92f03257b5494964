/* The one parallel loop, on a pool of threads. */
#include "base/base.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

enum { MAX_THREADS = 64, STACK = 256 << 10, PATIENCE = 300 };

size_t jobs;

/* The loop under way.  Its threads stay for the next, as a search runs thousands of short ones. */
static struct {
	void (*task)(void *, size_t);
	void *context;
	size_t count;
	atomic_size_t unclaimed, unfinished;
} loop;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static _Thread_local bool inside;

static size_t
cores(void)
{
#ifdef __linux__ /* where taskset and batch systems grant fewer than the machine has */
	cpu_set_t set;

	return sched_getaffinity(0, sizeof set, &set) ? 1 : (size_t)CPU_COUNT(&set);
#else
	return (size_t)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
#endif
}

/* Waits for a counter to be zero, or not to be.  Waking from sleep is slow, so it lingers first. */
static void
await(const atomic_size_t *counter, bool zero)
{
	for (int i = 0; i < PATIENCE && (*counter == 0) != zero; i++)
		sched_yield();
	pthread_mutex_lock(&lock);
	while ((*counter == 0) != zero)
		pthread_cond_wait(&changed, &lock);
	pthread_mutex_unlock(&lock);
}

static void
announce(void)
{
	pthread_mutex_lock(&lock);
	pthread_cond_broadcast(&changed);
	pthread_mutex_unlock(&lock);
}

static void
run_tasks(void)
{
	inside = true;
	for (size_t left; (left = loop.unclaimed) > 0;) {
		if (!atomic_compare_exchange_weak(&loop.unclaimed, &left, left - 1))
			continue;
		loop.task(loop.context, loop.count - left);
		if (--loop.unfinished == 0)
			announce();
	}
	inside = false;
}

static _Noreturn void *
serve(void *unused)
{
	for ((void)unused;; run_tasks())
		await(&loop.unclaimed, false);
}

/* Work meant for a thread that cannot start falls to the others. */
static void
hire(size_t threads)
{
	static size_t hired = 1;
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK);
	for (; hired < threads; hired++)
		pthread_create(&thread, &attributes, serve, NULL);
	pthread_attr_destroy(&attributes);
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
	loop.task = task;
	loop.context = context;
	loop.unfinished = loop.count = count;
	loop.unclaimed = count;
	hire(MIN(MIN(jobs, count), MAX_THREADS));
	announce();
	run_tasks();
	await(&loop.unfinished, true);
}
