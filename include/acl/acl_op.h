// Calls of single operators. Programs that name them build, and each call is refused.
#pragma once

#include "acl_base.h"
#include "acl_rt.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct aclopAttr aclopAttr;

typedef enum aclEngineType { ACL_ENGINE_SYS, ACL_ENGINE_AICORE, ACL_ENGINE_VECTOR } aclopEngineType;

aclError aclopSetModelDir(const char* modelDir);
aclError aclopLoad(const void* model, size_t modelSize);

aclopAttr* aclopCreateAttr(void);
void aclopDestroyAttr(const aclopAttr* attr);
aclError aclopSetAttrBool(aclopAttr* attr, const char* name, uint8_t value);
aclError aclopSetAttrInt(aclopAttr* attr, const char* name, int64_t value);
aclError aclopSetAttrFloat(aclopAttr* attr, const char* name, float value);
aclError aclopSetAttrString(aclopAttr* attr, const char* name, const char* value);
aclError aclopSetAttrDataType(aclopAttr* attr, const char* name, aclDataType value);
aclError aclopSetAttrListBool(aclopAttr* attr, const char* name, int count, const uint8_t* values);
aclError aclopSetAttrListInt(aclopAttr* attr, const char* name, int count, const int64_t* values);
aclError aclopSetAttrListFloat(aclopAttr* attr, const char* name, int count, const float* values);

aclError aclopExecuteV2(const char* opType, int numInputs, aclTensorDesc* inputDesc[],
                        aclDataBuffer* inputs[], int numOutputs, aclTensorDesc* outputDesc[],
                        aclDataBuffer* outputs[], aclopAttr* attr, aclrtStream stream);
aclError aclopCast(const aclTensorDesc* srcDesc, const aclDataBuffer* srcBuffer,
                   const aclTensorDesc* dstDesc, aclDataBuffer* dstBuffer, uint8_t truncate,
                   aclrtStream stream);

#ifdef __cplusplus
}
#endif
