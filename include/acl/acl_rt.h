// Devices, contexts, streams, events, callbacks and memory.
#pragma once

#include "acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

// There is one device, number 0: this computer. Its memory is ordinary memory.

typedef enum aclrtRunMode { ACL_DEVICE, ACL_HOST } aclrtRunMode;

aclError aclrtGetRunMode(aclrtRunMode* runMode);  // ACL_HOST.
aclError aclrtGetDeviceCount(uint32_t* count);
// Makes the device's own context current.
aclError aclrtSetDevice(int32_t deviceId);
// Undoes one aclrtSetDevice. The last one waits for the default stream of the device's context.
aclError aclrtResetDevice(int32_t deviceId);
aclError aclrtGetDevice(int32_t* deviceId);
// Waits for every stream, and returns the first error that one of them kept.
aclError aclrtSynchronizeDevice(void);

// A context has a default stream, which a null stream stands for. A new context becomes current.
aclError aclrtCreateContext(aclrtContext* context, int32_t deviceId);
aclError aclrtDestroyContext(aclrtContext context);
aclError aclrtSetCurrentContext(aclrtContext context);
aclError aclrtGetCurrentContext(aclrtContext* context);

// A stream runs its tasks in order, on a thread of its own.

#define ACL_STREAM_FAST_LAUNCH 0x1U
#define ACL_STREAM_FAST_SYNC 0x2U

aclError aclrtCreateStream(aclrtStream* stream);
// The priority and the flags have no effect.
aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t priority, uint32_t flag);
// Synchronises first. The stream is destroyed even if that returns an error.
aclError aclrtDestroyStream(aclrtStream stream);
// Waits for the tasks so far, and returns the first error since the last synchronisation.
aclError aclrtSynchronizeStream(aclrtStream stream);
// Timeouts are in milliseconds, and -1 is for ever.
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout);

// An event marks a place in a stream. One that was never recorded counts as complete.

#define ACL_EVENT_SYNC 0x1U
#define ACL_EVENT_TIME_LINE 0x8U

typedef enum aclrtEventStatus {
  ACL_EVENT_STATUS_COMPLETE,
  ACL_EVENT_STATUS_NOT_READY,
  ACL_EVENT_STATUS_RESERVED
} aclrtEventStatus;

typedef enum aclrtEventRecordedStatus {
  ACL_EVENT_RECORDED_STATUS_NOT_READY,
  ACL_EVENT_RECORDED_STATUS_COMPLETE
} aclrtEventRecordedStatus;

aclError aclrtCreateEvent(aclrtEvent* event);
// Every event both orders and keeps time, so the flags have no effect.
aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t flag);
aclError aclrtDestroyEvent(aclrtEvent event);
aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream);
// Forgets the recording. Streams that were told to wait for it still do.
aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream);
aclError aclrtQueryEvent(aclrtEvent event, aclrtEventStatus* status);
aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status);
aclError aclrtSynchronizeEvent(aclrtEvent event);
// The stream's later tasks wait for the event's latest recording.
aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event);
aclError aclrtEventElapsedTime(float* ms, aclrtEvent startEvent, aclrtEvent endEvent);

// A callback runs inside aclrtProcessReport, on the thread that is subscribed to its stream.

typedef void (*aclrtCallback)(void* userData);

typedef enum aclrtCallbackBlockType {
  ACL_CALLBACK_NO_BLOCK,
  ACL_CALLBACK_BLOCK  // The stream waits for the callback to return.
} aclrtCallbackBlockType;

// `threadId` is a pthread_t.
aclError aclrtSubscribeReport(uint64_t threadId, aclrtStream stream);
aclError aclrtUnSubscribeReport(uint64_t threadId, aclrtStream stream);
aclError aclrtLaunchCallback(aclrtCallback fn, void* userData, aclrtCallbackBlockType blockType,
                             aclrtStream stream);
// Waits for a callback, then runs all that are due.
aclError aclrtProcessReport(int32_t timeout);

// Memory. Calls take any address, not only those from here.

typedef enum aclrtMemMallocPolicy {
  ACL_MEM_MALLOC_HUGE_FIRST,
  ACL_MEM_MALLOC_HUGE_ONLY,
  ACL_MEM_MALLOC_NORMAL_ONLY,
  ACL_MEM_MALLOC_HUGE_FIRST_P2P,
  ACL_MEM_MALLOC_HUGE_ONLY_P2P,
  ACL_MEM_MALLOC_NORMAL_ONLY_P2P
} aclrtMemMallocPolicy;

typedef enum aclrtMemcpyKind {
  ACL_MEMCPY_HOST_TO_HOST,
  ACL_MEMCPY_HOST_TO_DEVICE,
  ACL_MEMCPY_DEVICE_TO_HOST,
  ACL_MEMCPY_DEVICE_TO_DEVICE
} aclrtMemcpyKind;

typedef enum aclrtMemAttr {
  ACL_DDR_MEM,
  ACL_HBM_MEM,
  ACL_DDR_MEM_HUGE,
  ACL_DDR_MEM_NORMAL,
  ACL_HBM_MEM_HUGE,
  ACL_HBM_MEM_NORMAL,
  ACL_DDR_MEM_P2P_HUGE,
  ACL_DDR_MEM_P2P_NORMAL,
  ACL_HBM_MEM_P2P_HUGE,
  ACL_HBM_MEM_P2P_NORMAL
} aclrtMemAttr;

// Aligned to 64 bytes. The policy has no effect.
aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy policy);
aclError aclrtMallocCached(void** devPtr, size_t size, aclrtMemMallocPolicy policy);
aclError aclrtMallocHost(void** hostPtr, size_t size);
// Tasks that are still in a stream keep the memory until they have run.
aclError aclrtFree(void* devPtr);
aclError aclrtFreeHost(void* hostPtr);
// The CPU's caches are coherent, so these two have nothing to do.
aclError aclrtMemFlush(void* devPtr, size_t size);
aclError aclrtMemInvalidate(void* devPtr, size_t size);
// The computer's memory, whatever the attribute.
aclError aclrtGetMemInfo(aclrtMemAttr attr, size_t* free, size_t* total);

aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count,
                     aclrtMemcpyKind kind);
aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count,
                          aclrtMemcpyKind kind, aclrtStream stream);
aclError aclrtMemcpy2d(void* dst, size_t dpitch, const void* src, size_t spitch, size_t width,
                       size_t height, aclrtMemcpyKind kind);
aclError aclrtMemcpy2dAsync(void* dst, size_t dpitch, const void* src, size_t spitch, size_t width,
                            size_t height, aclrtMemcpyKind kind, aclrtStream stream);
aclError aclrtMemset(void* devPtr, size_t maxCount, int32_t value, size_t count);
aclError aclrtMemsetAsync(void* devPtr, size_t maxCount, int32_t value, size_t count,
                          aclrtStream stream);

// Hardware exceptions do not happen here, so the callback is never called, and the three readers
// return their failure value, UINT32_MAX.

typedef struct rtExceptionInfo aclrtExceptionInfo;
typedef void (*aclrtExceptionInfoCallback)(aclrtExceptionInfo* exceptionInfo);

aclError aclrtSetExceptionInfoCallback(aclrtExceptionInfoCallback callback);
uint32_t aclrtGetTaskIdFromExceptionInfo(const aclrtExceptionInfo* info);
uint32_t aclrtGetStreamIdFromExceptionInfo(const aclrtExceptionInfo* info);
uint32_t aclrtGetDeviceIdFromExceptionInfo(const aclrtExceptionInfo* info);

#ifdef __cplusplus
}
#endif
