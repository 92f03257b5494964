/* How a file is laid out: its separator, its header, and where its rows begin. */
#pragma once

#include <stdint.h>

#include "text/reader.h"
#include "text/shape.h"
#include "text/window.h"

#define NOWHERE SIZE_MAX

/* Until a number shows the decimal mark.  No digit can follow a number's digits. */
enum { POINT_OPEN = '0' };

struct layout {
	char separator, point;
	size_t fields; /* in a row; more are allowed if they are empty */
	char **name;   /* of each field, or NULL */
	bool row_names;

	/* Offsets in the input.  Without a header line, the names came from a comment. */
	size_t top, header, first; /* the first line of any text; the header; the first row */
};

/* What the caller knows beforehand.  The more it knows, the fewer lines it takes to be sure. */
struct expecting {
	const char *name;           /* one that a header would hold, or NULL */
	const struct columns *like; /* or NULL */
	bool symbols;               /* the columns of `like` are words */
	bool live;                  /* rows are to be answered as they come */
	size_t most;                /* more fields than this are refused */
};

/*
 * Looks at the first lines, and passes none.  False if there is no row.  How far it looks depends
 * on the text alone, never on how much has arrived.
 */
bool layout_settle(struct layout *layout, struct window *input, const struct expecting *expecting);

/* Passes the titles and header, with a notice for any line that could have been data. */
void layout_enter(const struct layout *layout, struct window *input);

/* Whether the line has nothing in it, not even the tabs of an empty row. */
bool layout_is_blank(const struct layout *layout, const char *line);

void layout_free(struct layout *layout);
