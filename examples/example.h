/* The examples' error handling: print the message, and exit. */
#ifndef EXAMPLES_EXAMPLE_H
#define EXAMPLES_EXAMPLE_H

#include <stdio.h>
#include <stdlib.h>
#include <viscell/viscell.h>

static vc_error error;

static inline void check_status(vc_status status) {
    if (status == VC_OK) return;
    fprintf(stderr, "%s\n", error.message);
    exit(EXIT_FAILURE);
}

#endif
