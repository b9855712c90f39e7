// ACL, the C interface for running models. See docs/acl.md.
#pragma once

#include "acl_mdl.h"
#include "acl_op.h"
#include "acl_rt.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ACL_MAJOR_VERSION 1
#define ACL_MINOR_VERSION 3
#define ACL_PATCH_VERSION 0

// No other call needs it. `configPath` is null, empty or a readable file, whose dump and profiler
// settings have no effect. A second call gives ACL_ERROR_REPEAT_INITIALIZE.
aclError aclInit(const char* configPath);
// Waits for every stream. A second call gives ACL_ERROR_REPEAT_FINALIZE.
aclError aclFinalize(void);

aclError aclrtGetVersion(int32_t* majorVersion, int32_t* minorVersion, int32_t* patchVersion);

// Takes the message of this thread's last failure, or "". It lasts until the thread asks again.
const char* aclGetRecentErrMsg(void);

#ifdef __cplusplus
}
#endif
