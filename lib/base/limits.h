/* The stated limits.  Past them comes a refusal. */
#pragma once

enum {
	MAX_STATES = 4096,
	MAX_COLUMNS = 10000,  /* to train on */
	MAX_LINE = 256 << 20, /* bytes */
	MAX_LAG = 100000,     /* rows */
	MAX_DIGITS = 30,      /* decimals that -d may ask for */
};
