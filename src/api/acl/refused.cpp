// Dynamic AIPP, single operators, and the description of a failed hardware task.
#include "acl/acl_op_compiler.h"
#include "acl/ops/acl_cblas.h"
#include "api/acl/refusal.h"

using namespace foothill::api::acl;

constexpr Refusal kAipp{"dynamic AIPP is not supported",
                        "preprocess the image before the run, or inside the model"};
constexpr Refusal kSingle{"calls of single operators are not supported",
                          "put the operator in a graph, and build that with aclgrphBuildModel"};
constexpr Refusal kTask{"there are no hardware tasks to describe",
                        "read aclGetRecentErrMsg after the call that failed"};

aclmdlAIPP* aclmdlCreateAIPP(uint64_t) { return refuse_value<aclmdlAIPP*>(kAipp); }
aclError aclmdlDestroyAIPP(const aclmdlAIPP*) { return refuse(kAipp); }
aclError aclmdlSetAIPPInputFormat(aclmdlAIPP*, aclAippInputFormat) { return refuse(kAipp); }
aclError aclmdlSetAIPPCscParams(aclmdlAIPP*, int8_t, int16_t, int16_t, int16_t, int16_t, int16_t,
                                int16_t, int16_t, int16_t, int16_t, uint8_t, uint8_t, uint8_t,
                                uint8_t, uint8_t, uint8_t) {
  return refuse(kAipp);
}
aclError aclmdlSetAIPPRbuvSwapSwitch(aclmdlAIPP*, int8_t) { return refuse(kAipp); }
aclError aclmdlSetAIPPAxSwapSwitch(aclmdlAIPP*, int8_t) { return refuse(kAipp); }
aclError aclmdlSetAIPPSrcImageSize(aclmdlAIPP*, int32_t, int32_t) { return refuse(kAipp); }
aclError aclmdlSetAIPPScfParams(aclmdlAIPP*, int8_t, int32_t, int32_t, int32_t, int32_t, uint64_t) {
  return refuse(kAipp);
}
aclError aclmdlSetAIPPCropParams(aclmdlAIPP*, int8_t, int32_t, int32_t, int32_t, int32_t,
                                 uint64_t) {
  return refuse(kAipp);
}
aclError aclmdlSetAIPPPaddingParams(aclmdlAIPP*, int8_t, int32_t, int32_t, int32_t, int32_t,
                                    uint64_t) {
  return refuse(kAipp);
}
aclError aclmdlSetAIPPDtcPixelMean(aclmdlAIPP*, int16_t, int16_t, int16_t, int16_t, uint64_t) {
  return refuse(kAipp);
}
aclError aclmdlSetAIPPDtcPixelMin(aclmdlAIPP*, float, float, float, float, uint64_t) {
  return refuse(kAipp);
}
aclError aclmdlSetAIPPPixelVarReci(aclmdlAIPP*, float, float, float, float, uint64_t) {
  return refuse(kAipp);
}
aclError aclmdlSetInputAIPP(uint32_t, aclmdlDataset*, size_t, const aclmdlAIPP*) {
  return refuse(kAipp);
}
aclError aclmdlSetAIPPByInputIndex(uint32_t, aclmdlDataset*, size_t, const aclmdlAIPP*) {
  return refuse(kAipp);
}

aclError aclopSetModelDir(const char*) { return refuse(kSingle); }
aclError aclopLoad(const void*, size_t) { return refuse(kSingle); }
aclopAttr* aclopCreateAttr() { return refuse_value<aclopAttr*>(kSingle); }
void aclopDestroyAttr(const aclopAttr*) { refuse(kSingle); }
aclError aclopSetAttrBool(aclopAttr*, const char*, uint8_t) { return refuse(kSingle); }
aclError aclopSetAttrInt(aclopAttr*, const char*, int64_t) { return refuse(kSingle); }
aclError aclopSetAttrFloat(aclopAttr*, const char*, float) { return refuse(kSingle); }
aclError aclopSetAttrString(aclopAttr*, const char*, const char*) { return refuse(kSingle); }
aclError aclopSetAttrDataType(aclopAttr*, const char*, aclDataType) { return refuse(kSingle); }
aclError aclopSetAttrListBool(aclopAttr*, const char*, int, const uint8_t*) {
  return refuse(kSingle);
}
aclError aclopSetAttrListInt(aclopAttr*, const char*, int, const int64_t*) {
  return refuse(kSingle);
}
aclError aclopSetAttrListFloat(aclopAttr*, const char*, int, const float*) {
  return refuse(kSingle);
}
aclError aclopExecuteV2(const char*, int, aclTensorDesc**, aclDataBuffer**, int, aclTensorDesc**,
                        aclDataBuffer**, aclopAttr*, aclrtStream) {
  return refuse(kSingle);
}
aclError aclopCast(const aclTensorDesc*, const aclDataBuffer*, const aclTensorDesc*, aclDataBuffer*,
                   uint8_t, aclrtStream) {
  return refuse(kSingle);
}
aclError aclopCompile(const char*, int, const aclTensorDesc* const*, int,
                      const aclTensorDesc* const*, const aclopAttr*, aclopEngineType,
                      aclopCompileType, const char*) {
  return refuse(kSingle);
}
aclError aclopCompileAndExecute(const char*, int, const aclTensorDesc* const*,
                                const aclDataBuffer* const*, int, const aclTensorDesc* const*,
                                aclDataBuffer* const*, const aclopAttr*, aclopEngineType,
                                aclopCompileType, const char*, aclrtStream) {
  return refuse(kSingle);
}
aclError aclblasGemmEx(aclTransType, aclTransType, aclTransType, int, int, int, const void*,
                       const void*, int, aclDataType, const void*, int, aclDataType, const void*,
                       void*, int, aclDataType, aclComputeType, aclrtStream) {
  return refuse(kSingle);
}
aclError aclSetTensorConst(aclTensorDesc*, void*, size_t) { return refuse(kSingle); }

aclError aclmdlCreateAndGetOpDesc(uint32_t, uint32_t, uint32_t, char*, size_t, aclTensorDesc**,
                                  size_t*, aclTensorDesc**, size_t*) {
  return refuse(kTask);
}
aclTensorDesc* aclGetTensorDescByIndex(aclTensorDesc*, size_t) {
  return refuse_value<aclTensorDesc*>(kTask);
}
void* aclGetTensorDescAddress(const aclTensorDesc*) { return refuse_value<void*>(kTask); }
