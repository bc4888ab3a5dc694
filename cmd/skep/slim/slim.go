// Package slim keeps the DuckDB extensions that skep does not use out of the binary. They would add a third to
// the time that DuckDB takes to start, and include its HTTP client and its loader of native code.
//
// Only the skep command imports it: a program that embeds skep may want them for its own DuckDB instance.
package slim

/*
#include <stdint.h>
#include <stdlib.h>

#ifdef __GLIBC__
#include <malloc.h>

// DuckDB makes many small allocations as it starts. By default a thread's heap grows by one system call for each page.
__attribute__((constructor)) static void grow_heaps_in_steps(void) {
	mallopt(M_TOP_PAD, 4 << 20);
	mallopt(M_MMAP_THRESHOLD, 1 << 20);
}
#endif

// The start of DuckDB's duckdb_extension_descriptor, in layout 2.
typedef struct {
	uint32_t version;
	void *set_error, *internal;
	const char *name, *extension_version, *api_version;
	void *entry_cpp, *entry_capi_v1, *entry_capi_v2;
	void (*database_callback)(void);
} descriptor;

static void do_nothing(void) {}

// The linker finds this definition first, and so does not link the extension's archive.
#define LEAVE_OUT(extension) \
	int32_t duckdb_extension_##extension##_describe(descriptor *d) { \
		d->version = 2; \
		d->name = "without_" #extension; \
		d->database_callback = do_nothing; \
		return 0; \
	}

LEAVE_OUT(autocomplete)
LEAVE_OUT(httplib)
LEAVE_OUT(icu)
LEAVE_OUT(json)
LEAVE_OUT(loadable_extensions)
LEAVE_OUT(parquet)
LEAVE_OUT(tpcds)
LEAVE_OUT(tpch)
*/
import "C"
