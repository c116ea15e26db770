/* All of the interface that does not depend on the table: what a binding includes. */
#ifndef TENON_CORE_H
#define TENON_CORE_H

#include <tenon/autograd.h>
#include <tenon/call.h>
#include <tenon/callback.h>
#include <tenon/checkpoint.h>
#include <tenon/define.h>
#include <tenon/device.h>
#include <tenon/dict.h>
#include <tenon/emit.h>
#include <tenon/extension.h>
#include <tenon/files.h>
#include <tenon/hooks.h>
#include <tenon/infer.h>
#include <tenon/memory.h>
#include <tenon/module.h>
#include <tenon/names.h>
#include <tenon/native.h>
#include <tenon/optimizer.h>
#include <tenon/parameters.h>
#include <tenon/random.h>
#include <tenon/recompute.h>
#include <tenon/runtime.h>
#include <tenon/scope.h>
#include <tenon/tensor.h>

#endif
