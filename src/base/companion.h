/* Libraries that another opens by their bare names, without looking in its own folder. */
#ifndef TENON_BASE_COMPANION_H
#define TENON_BASE_COMPANION_H

/* Loads the file `name` from the folder that `library` came from, if it is there. */
void tni_load_companion(void *library, const char *name);

#endif
