/* measure RUNS OUTPUT COMMAND: prints a shell command's best seconds and its peak megabytes. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PATIENCE = 10 }; /* seconds, after which no further run starts */

static double
now(void)
{
	struct timespec clock;

	clock_gettime(CLOCK_MONOTONIC, &clock);
	return (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
}

int
main(int argc, char *argv[])
{
	const double deadline = now() + PATIENCE;
	double best = INFINITY;
	struct rusage usage;

	if (argc != 4)
		return 2;
	for (long runs = strtol(argv[1], NULL, 10); runs > 0 && now() < deadline; runs--) {
		FILE *output = fopen(argv[2], "w"); /* emptied off the clock */
		const double start = now();
		int status;

		if (output && fork() == 0) {
			dup2(fileno(output), STDOUT_FILENO);
			execlp("bash", "bash", "-o", "pipefail", "-c", argv[3], (char *)NULL);
			_exit(127);
		}
		if (wait(&status) < 0 || status != 0)
			return 1;
		best = best < now() - start ? best : now() - start;
		fclose(output);
	}
	getrusage(RUSAGE_CHILDREN, &usage);
	printf("%.4f %.0f\n", best, (double)usage.ru_maxrss / 1024);
}
