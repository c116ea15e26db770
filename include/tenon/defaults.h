/* The default of a field of options, or of an argument, which only C++ can state in place. */
#ifndef TENON_DEFAULTS_H
#define TENON_DEFAULTS_H

#ifdef __cplusplus
#define TN_DEFAULT(...) = __VA_ARGS__
#else
#define TN_DEFAULT(...)
#endif

#endif
