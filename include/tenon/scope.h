/* Scopes own the tensors made while they are open, and remember the first failure, so that calls
 * can nest and need one check. A scope belongs to the thread that opened it. */
#ifndef TENON_SCOPE_H
#define TENON_SCOPE_H

#include <tenon/error.h>

typedef struct tn_scope tn_scope;

/* Never NULL: without memory, the scope starts out failed. */
TN_API tn_scope *tn_scope_open(void);

/* The first failure in `scope`, or NULL. While there is one, calls that would write to an existing
 * tensor do nothing, in this scope and in those opened inside it. */
TN_API const tn_error *tn_scope_error(const tn_scope *scope);

/* Forgets the failure, once it has been dealt with. */
TN_API void tn_scope_clear_error(tn_scope *scope);

/* Releases the tensors of `scope`, and of any scope still open inside it. A failure that was not
 * cleared passes to the enclosing scope. */
TN_API void tn_scope_close(tn_scope *scope);

#endif
