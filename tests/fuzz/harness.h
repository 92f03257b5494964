/* What the fuzzers of whole files share.  They are linked with --wrap=_Exit. */
#pragma once

#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/base.h"

/* NOLINTBEGIN: the names are the linker's and libFuzzer's */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
_Noreturn void __wrap__Exit(int status);
_Noreturn void __real__Exit(int status);

static void use_file(char *path, unsigned choice);

static jmp_buf refusal;
static bool trying;

/* A refusal is a good outcome, and ends only this trial. */
void
__wrap__Exit(int status)
{
	if (!trying)
		__real__Exit(status);
	longjmp(refusal, 1);
}

/* The first byte chooses the options, and the rest is the file. */
int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const int file = memfd_create("fuzz", 0);
	char path[32];

	jobs = 1;
	snprintf(path, sizeof path, "/proc/self/fd/%d", file);
	trying = true;
	if (size && write(file, data + 1, size - 1) >= 0 && !setjmp(refusal))
		use_file(path, *data);
	trying = false;
	for (int left = file; left < file + 4; left++) /* a refusal closes nothing */
		close(left);
	return 0;
}
/* NOLINTEND */
