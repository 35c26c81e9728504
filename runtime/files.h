/* Files that the runtime keeps for itself: models and traces. Failures set errno and no message. */
#ifndef RUNTIME_FILES_H
#define RUNTIME_FILES_H

#include <locale.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A string for the caller to free, or NULL. The functions below fail on a NULL path, so it needs no check between. */
char *path_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The caller's locale may write decimal commas. Returns that locale, to be given back to uselocale(). */
locale_t enter_c_locale(void);

/* The contents of a regular file of at most `limit` bytes, with a zero byte after them, for the caller to free. */
char *file_read(const char *path, size_t limit, size_t *bytes);

/* Replaces the file in one step, so that no reader sees a part of it. Makes its directory if that is missing. */
bool file_replace(const char *path, const void *contents, size_t bytes);

bool directory_make(const char *path);

/* A new private directory PARENT/PREFIXxxxxxx, for the caller to free, or NULL. */
char *directory_make_temporary(const char *parent, const char *prefix);

/* Removes a directory and all in it. */
void directory_remove(const char *path);

/* What ulimit -f allows a file, or infinity. */
double file_limit_bytes(void);

#endif
