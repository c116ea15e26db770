/* The last stage of a call: putting it in the gradient graph. */
#ifndef TENON_DISPATCH_RECORD_H
#define TENON_DISPATCH_RECORD_H

#include "dispatch/call.h"

/* For a call that has made new results, with gradients on. */
tn_error *tni_record_results(tni_call *call, tn_value *results);

/* For a call with targets: before it runs, while the old values can be saved, and after. */
tn_error *tni_record_before_writing(tni_call *call);
tn_error *tni_record_after_writing(tni_call *call);

#endif
