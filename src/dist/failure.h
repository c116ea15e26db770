/* Each public function of this library works in a scope of its own, and leaves its failures there.
 * It goes on after one, as far as the other ranks count on it to. */
#ifndef TENON_DIST_FAILURE_H
#define TENON_DIST_FAILURE_H

#include <tenon/tenon.h>

enum { TNI_MESSAGE_BYTES = 1280 };

/* Records a failure on the scope, and returns false. */
__attribute__((format(printf, 2, 3))) bool tni_refuse(tn_status status, const char *format, ...);

/* Whether any open scope has failed. */
bool tni_has_failed(void);

/* Zeroed memory for free(); NULL, with a failure on the scope, if there is none. */
void *tni_zeroed(int64_t count, size_t item_bytes);

/* Whether `tensor` is one whose elements can be sent. If not, the scope says why. */
bool tni_check_sendable(const char *caller, const char *role, tn_tensor *tensor);

/* These close the function's scope, and give what it returns. */
tn_tensor *tni_close_with_tensor(tn_scope *scope, tn_tensor *result);
tn_status tni_close_with_status(tn_scope *scope, tn_error **error);

#endif
