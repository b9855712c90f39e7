// Loading, describing and running models.
#pragma once

#include "acl_base.h"
#include "acl_rt.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ACL_MAX_DIM_CNT 128
#define ACL_MAX_TENSOR_NAME_LEN 128
#define ACL_MAX_BATCH_NUM 128
#define ACL_MAX_HW_NUM 128

// The last input of a model with gears.
#define ACL_DYNAMIC_TENSOR_NAME "ascend_mbatch_shape_data"
#define ACL_DYNAMIC_AIPP_NAME "ascend_dynamic_aipp_data"

typedef struct aclmdlDataset aclmdlDataset;
typedef struct aclmdlDesc aclmdlDesc;

typedef struct aclmdlIODims {
  char name[ACL_MAX_TENSOR_NAME_LEN];  // Cut short if need be.
  size_t dimCount;
  int64_t dims[ACL_MAX_DIM_CNT];
} aclmdlIODims;

typedef struct aclmdlBatch {
  size_t batchCount;
  uint64_t batch[ACL_MAX_BATCH_NUM];
} aclmdlBatch;

typedef struct aclmdlHW {
  size_t hwCount;
  uint64_t hw[ACL_MAX_HW_NUM][2];
} aclmdlHW;

// Loading compiles the model. The file or the bytes are not needed afterwards.
aclError aclmdlLoadFromFile(const char* modelPath, uint32_t* modelId);
aclError aclmdlLoadFromMem(const void* model, size_t modelSize, uint32_t* modelId);
// Runs that are under way, or in a stream, finish normally.
aclError aclmdlUnload(uint32_t modelId);

// A model manages its own memory, so the sizes are tokens and the memory given is not touched.
aclError aclmdlQuerySize(const char* fileName, size_t* workSize, size_t* weightSize);
aclError aclmdlQuerySizeFromMem(const void* model, size_t modelSize, size_t* workSize,
                                size_t* weightSize);
aclError aclmdlLoadFromFileWithMem(const char* modelPath, uint32_t* modelId, void* workPtr,
                                   size_t workSize, void* weightPtr, size_t weightSize);
aclError aclmdlLoadFromMemWithMem(const void* model, size_t modelSize, uint32_t* modelId,
                                  void* workPtr, size_t workSize, void* weightPtr,
                                  size_t weightSize);

// A dataset lists buffers, and does not own them.
aclmdlDataset* aclmdlCreateDataset(void);
aclError aclmdlDestroyDataset(const aclmdlDataset* dataset);
aclError aclmdlAddDatasetBuffer(aclmdlDataset* dataset, aclDataBuffer* dataBuffer);
size_t aclmdlGetDatasetNumBuffers(const aclmdlDataset* dataset);
aclDataBuffer* aclmdlGetDatasetBuffer(const aclmdlDataset* dataset, size_t index);
// Gives the shape of an input with free sizes. The description is copied.
aclError aclmdlSetDatasetTensorDesc(aclmdlDataset* dataset, aclTensorDesc* tensorDesc,
                                    size_t index);
// After a run, it describes that output. The dataset owns it.
aclTensorDesc* aclmdlGetDatasetTensorDesc(const aclmdlDataset* dataset, size_t index);

// Reads and writes the buffers in place. An output may not overlap another buffer. If an output
// with free sizes has a null buffer, the run gives it memory, which the caller frees with
// aclrtFree.
aclError aclmdlExecute(uint32_t modelId, const aclmdlDataset* input, aclmdlDataset* output);
// Takes the addresses and shapes now, and the elements when the stream reaches it.
aclError aclmdlExecuteAsync(uint32_t modelId, const aclmdlDataset* input, aclmdlDataset* output,
                            aclrtStream stream);

// A description stays valid after its model is unloaded.
aclmdlDesc* aclmdlCreateDesc(void);
aclError aclmdlDestroyDesc(aclmdlDesc* modelDesc);
aclError aclmdlGetDesc(aclmdlDesc* modelDesc, uint32_t modelId);
size_t aclmdlGetNumInputs(aclmdlDesc* modelDesc);
size_t aclmdlGetNumOutputs(aclmdlDesc* modelDesc);
// In bytes: exact, or for the largest gear, or for the top of the ranges. 0 if there is no bound.
size_t aclmdlGetInputSizeByIndex(aclmdlDesc* modelDesc, size_t index);
size_t aclmdlGetOutputSizeByIndex(aclmdlDesc* modelDesc, size_t index);
// Sizes that vary are -1, except that an output of a model with gears shows its largest gear.
aclError aclmdlGetInputDims(const aclmdlDesc* modelDesc, size_t index, aclmdlIODims* dims);
aclError aclmdlGetInputDimsV2(const aclmdlDesc* modelDesc, size_t index, aclmdlIODims* dims);
aclError aclmdlGetOutputDims(const aclmdlDesc* modelDesc, size_t index, aclmdlIODims* dims);
// For the gear that was last set for the model.
aclError aclmdlGetCurOutputDims(const aclmdlDesc* modelDesc, size_t index, aclmdlIODims* dims);
aclDataType aclmdlGetInputDataType(const aclmdlDesc* modelDesc, size_t index);
aclDataType aclmdlGetOutputDataType(const aclmdlDesc* modelDesc, size_t index);
aclFormat aclmdlGetInputFormat(const aclmdlDesc* modelDesc, size_t index);
aclFormat aclmdlGetOutputFormat(const aclmdlDesc* modelDesc, size_t index);
// The description owns the names. They are "" on failure.
const char* aclmdlGetInputNameByIndex(const aclmdlDesc* modelDesc, size_t index);
const char* aclmdlGetOutputNameByIndex(const aclmdlDesc* modelDesc, size_t index);
aclError aclmdlGetInputIndexByName(const aclmdlDesc* modelDesc, const char* name, size_t* index);
aclError aclmdlGetOutputIndexByName(const aclmdlDesc* modelDesc, const char* name, size_t* index);

// A kind of gear that the model lacks has a count of 0. `index` is -1 by custom, and is not read.
aclError aclmdlGetDynamicBatch(const aclmdlDesc* modelDesc, aclmdlBatch* batch);
aclError aclmdlGetDynamicHW(const aclmdlDesc* modelDesc, size_t index, aclmdlHW* hw);
aclError aclmdlGetInputDynamicGearCount(const aclmdlDesc* modelDesc, size_t index,
                                        size_t* gearCount);
// A gear lists every size of every input, in the order of the option input_shape.
aclError aclmdlGetInputDynamicDims(const aclmdlDesc* modelDesc, size_t index, aclmdlIODims* dims,
                                   size_t gearCount);

// These choose the gear for runs of `dataset`. `index` is that of ACL_DYNAMIC_TENSOR_NAME.
aclError aclmdlSetDynamicBatchSize(uint32_t modelId, aclmdlDataset* dataset, size_t index,
                                   uint64_t batchSize);
aclError aclmdlSetDynamicHWSize(uint32_t modelId, aclmdlDataset* dataset, size_t index,
                                uint64_t height, uint64_t width);
aclError aclmdlSetInputDynamicDims(uint32_t modelId, aclmdlDataset* dataset, size_t index,
                                   const aclmdlIODims* dims);

// The rest is refused: the description of a failed hardware task, and dynamic AIPP.

aclError aclmdlCreateAndGetOpDesc(uint32_t deviceId, uint32_t streamId, uint32_t taskId,
                                  char* opName, size_t opNameLen, aclTensorDesc** inputDesc,
                                  size_t* numInputs, aclTensorDesc** outputDesc,
                                  size_t* numOutputs);

typedef struct aclmdlAIPP aclmdlAIPP;

typedef enum {
  ACL_YUV420SP_U8 = 1,
  ACL_XRGB8888_U8,
  ACL_RGB888_U8,
  ACL_YUV400_U8,
  ACL_AIPP_RESERVED = 0xffff
} aclAippInputFormat;

aclmdlAIPP* aclmdlCreateAIPP(uint64_t batchSize);
aclError aclmdlDestroyAIPP(const aclmdlAIPP* aipp);
aclError aclmdlSetAIPPInputFormat(aclmdlAIPP* aipp, aclAippInputFormat inputFormat);
aclError aclmdlSetAIPPCscParams(aclmdlAIPP* aipp, int8_t on, int16_t r0c0, int16_t r0c1,
                                int16_t r0c2, int16_t r1c0, int16_t r1c1, int16_t r1c2,
                                int16_t r2c0, int16_t r2c1, int16_t r2c2, uint8_t outputBias0,
                                uint8_t outputBias1, uint8_t outputBias2, uint8_t inputBias0,
                                uint8_t inputBias1, uint8_t inputBias2);
aclError aclmdlSetAIPPRbuvSwapSwitch(aclmdlAIPP* aipp, int8_t on);
aclError aclmdlSetAIPPAxSwapSwitch(aclmdlAIPP* aipp, int8_t on);
aclError aclmdlSetAIPPSrcImageSize(aclmdlAIPP* aipp, int32_t width, int32_t height);
aclError aclmdlSetAIPPScfParams(aclmdlAIPP* aipp, int8_t on, int32_t inputWidth,
                                int32_t inputHeight, int32_t outputWidth, int32_t outputHeight,
                                uint64_t batchIndex);
aclError aclmdlSetAIPPCropParams(aclmdlAIPP* aipp, int8_t on, int32_t left, int32_t top,
                                 int32_t width, int32_t height, uint64_t batchIndex);
aclError aclmdlSetAIPPPaddingParams(aclmdlAIPP* aipp, int8_t on, int32_t top, int32_t bottom,
                                    int32_t left, int32_t right, uint64_t batchIndex);
aclError aclmdlSetAIPPDtcPixelMean(aclmdlAIPP* aipp, int16_t channel0, int16_t channel1,
                                   int16_t channel2, int16_t channel3, uint64_t batchIndex);
aclError aclmdlSetAIPPDtcPixelMin(aclmdlAIPP* aipp, float channel0, float channel1, float channel2,
                                  float channel3, uint64_t batchIndex);
aclError aclmdlSetAIPPPixelVarReci(aclmdlAIPP* aipp, float channel0, float channel1, float channel2,
                                   float channel3, uint64_t batchIndex);
aclError aclmdlSetInputAIPP(uint32_t modelId, aclmdlDataset* dataset, size_t index,
                            const aclmdlAIPP* aipp);
aclError aclmdlSetAIPPByInputIndex(uint32_t modelId, aclmdlDataset* dataset, size_t index,
                                   const aclmdlAIPP* aipp);

#ifdef __cplusplus
}
#endif
