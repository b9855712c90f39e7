// DVPP, the media hardware. Its memory calls work. The others are declared so that a program which
// has them on some path still builds, and each is refused by name.
#pragma once

#include "../acl.h"

#ifdef __cplusplus
extern "C" {
#endif

// The same as aclrtMalloc and aclrtFree.
aclError acldvppMalloc(void** devPtr, size_t size);
aclError acldvppFree(void* devPtr);

typedef struct acldvppBatchPicDesc acldvppBatchPicDesc;
typedef struct acldvppChannelDesc acldvppChannelDesc;
typedef struct acldvppJpegeConfig acldvppJpegeConfig;
typedef struct acldvppPicDesc acldvppPicDesc;
typedef struct acldvppResizeConfig acldvppResizeConfig;
typedef struct acldvppRoiConfig acldvppRoiConfig;
typedef struct acldvppStreamDesc acldvppStreamDesc;
typedef struct aclvdecChannelDesc aclvdecChannelDesc;
typedef struct aclvdecFrameConfig aclvdecFrameConfig;
typedef struct aclvencChannelDesc aclvencChannelDesc;
typedef struct aclvencFrameConfig aclvencFrameConfig;

typedef void (*aclvdecCallback)(acldvppStreamDesc* input, acldvppPicDesc* output, void* userData);
typedef void (*aclvencCallback)(acldvppPicDesc* input, acldvppStreamDesc* output, void* userData);

typedef enum acldvppPixelFormat {
  PIXEL_FORMAT_YUV_400,
  PIXEL_FORMAT_YUV_SEMIPLANAR_420,
  PIXEL_FORMAT_YVU_SEMIPLANAR_420,
  PIXEL_FORMAT_YUV_SEMIPLANAR_422,
  PIXEL_FORMAT_YVU_SEMIPLANAR_422,
  PIXEL_FORMAT_YUV_SEMIPLANAR_444,
  PIXEL_FORMAT_YVU_SEMIPLANAR_444,
  PIXEL_FORMAT_YUYV_PACKED_422,
  PIXEL_FORMAT_UYVY_PACKED_422,
  PIXEL_FORMAT_YVYU_PACKED_422,
  PIXEL_FORMAT_VYUY_PACKED_422,
  PIXEL_FORMAT_YUV_PACKED_444,
  PIXEL_FORMAT_RGB_888,
  PIXEL_FORMAT_BGR_888,
  PIXEL_FORMAT_ARGB_8888,
  PIXEL_FORMAT_ABGR_8888,
  PIXEL_FORMAT_RGBA_8888,
  PIXEL_FORMAT_BGRA_8888,
  PIXEL_FORMAT_UNKNOWN = 10000
} acldvppPixelFormat;

typedef enum acldvppStreamFormat {
  H265_MAIN_LEVEL,
  H264_BASELINE_LEVEL,
  H264_MAIN_LEVEL,
  H264_HIGH_LEVEL
} acldvppStreamFormat;

typedef enum acldvppChannelMode {
  DVPP_CHNMODE_VPC = 1,
  DVPP_CHNMODE_JPEGD = 2,
  DVPP_CHNMODE_JPEGE = 4,
  DVPP_CHNMODE_PNGD = 8
} acldvppChannelMode;

typedef enum acldvppJpegFormat {
  ACL_JPEG_CSS_444,
  ACL_JPEG_CSS_422,
  ACL_JPEG_CSS_420,
  ACL_JPEG_CSS_GRAY,
  ACL_JPEG_CSS_440,
  ACL_JPEG_CSS_411,
  ACL_JPEG_CSS_UNKNOWN = 1000
} acldvppJpegFormat;

// Pictures.
acldvppBatchPicDesc* acldvppCreateBatchPicDesc(uint32_t batchSize);
aclError acldvppCreateChannel(acldvppChannelDesc* desc);
acldvppChannelDesc* acldvppCreateChannelDesc(void);
acldvppJpegeConfig* acldvppCreateJpegeConfig(void);
acldvppPicDesc* acldvppCreatePicDesc(void);
acldvppResizeConfig* acldvppCreateResizeConfig(void);
acldvppRoiConfig* acldvppCreateRoiConfig(uint32_t left, uint32_t right, uint32_t top,
                                         uint32_t bottom);
acldvppStreamDesc* acldvppCreateStreamDesc(void);
aclError acldvppDestroyBatchPicDesc(acldvppBatchPicDesc* desc);
aclError acldvppDestroyChannel(acldvppChannelDesc* desc);
aclError acldvppDestroyChannelDesc(acldvppChannelDesc* desc);
aclError acldvppDestroyJpegeConfig(acldvppJpegeConfig* config);
aclError acldvppDestroyPicDesc(acldvppPicDesc* desc);
aclError acldvppDestroyResizeConfig(acldvppResizeConfig* config);
aclError acldvppDestroyRoiConfig(acldvppRoiConfig* config);
aclError acldvppDestroyStreamDesc(acldvppStreamDesc* desc);
acldvppPicDesc* acldvppGetPicDesc(acldvppBatchPicDesc* desc, uint32_t index);
void* acldvppGetPicDescData(const acldvppPicDesc* desc);
acldvppPixelFormat acldvppGetPicDescFormat(const acldvppPicDesc* desc);
uint32_t acldvppGetPicDescHeight(const acldvppPicDesc* desc);
uint32_t acldvppGetPicDescHeightStride(const acldvppPicDesc* desc);
uint32_t acldvppGetPicDescRetCode(const acldvppPicDesc* desc);
uint32_t acldvppGetPicDescSize(const acldvppPicDesc* desc);
uint32_t acldvppGetPicDescWidth(const acldvppPicDesc* desc);
uint32_t acldvppGetPicDescWidthStride(const acldvppPicDesc* desc);
void* acldvppGetStreamDescData(const acldvppStreamDesc* desc);
uint32_t acldvppGetStreamDescRetCode(const acldvppStreamDesc* desc);
uint32_t acldvppGetStreamDescSize(const acldvppStreamDesc* desc);
aclError acldvppJpegDecodeAsync(acldvppChannelDesc* desc, const void* data, uint32_t size,
                                acldvppPicDesc* output, aclrtStream stream);
aclError acldvppJpegEncodeAsync(acldvppChannelDesc* desc, acldvppPicDesc* input, const void* data,
                                uint32_t* size, acldvppJpegeConfig* config, aclrtStream stream);
aclError acldvppJpegGetImageInfo(const void* data, uint32_t size, uint32_t* width, uint32_t* height,
                                 int32_t* components);
aclError acldvppJpegGetImageInfoV2(const void* data, uint32_t size, uint32_t* width,
                                   uint32_t* height, int32_t* components,
                                   acldvppJpegFormat* format);
aclError acldvppJpegPredictDecSize(const void* data, uint32_t dataSize,
                                   acldvppPixelFormat outputPixelFormat, uint32_t* decSize);
aclError acldvppJpegPredictEncSize(const acldvppPicDesc* input, const acldvppJpegeConfig* config,
                                   uint32_t* size);
aclError acldvppPngDecodeAsync(acldvppChannelDesc* desc, const void* data, uint32_t size,
                               acldvppPicDesc* output, aclrtStream stream);
aclError acldvppPngGetImageInfo(const void* data, uint32_t dataSize, uint32_t* width,
                                uint32_t* height, int32_t* components);
aclError acldvppSetChannelDescMode(acldvppChannelDesc* desc, uint32_t mode);
aclError acldvppSetJpegeConfigLevel(acldvppJpegeConfig* config, uint32_t level);
aclError acldvppSetPicDescData(acldvppPicDesc* desc, void* data);
aclError acldvppSetPicDescFormat(acldvppPicDesc* desc, acldvppPixelFormat format);
aclError acldvppSetPicDescHeight(acldvppPicDesc* desc, uint32_t height);
aclError acldvppSetPicDescHeightStride(acldvppPicDesc* desc, uint32_t heightStride);
aclError acldvppSetPicDescSize(acldvppPicDesc* desc, uint32_t size);
aclError acldvppSetPicDescWidth(acldvppPicDesc* desc, uint32_t width);
aclError acldvppSetPicDescWidthStride(acldvppPicDesc* desc, uint32_t widthStride);
aclError acldvppSetResizeConfigInterpolation(acldvppResizeConfig* config, uint32_t interpolation);
aclError acldvppSetRoiConfigBottom(acldvppRoiConfig* config, uint32_t bottom);
aclError acldvppSetRoiConfigLeft(acldvppRoiConfig* config, uint32_t left);
aclError acldvppSetRoiConfigRight(acldvppRoiConfig* config, uint32_t right);
aclError acldvppSetRoiConfigTop(acldvppRoiConfig* config, uint32_t top);
aclError acldvppSetStreamDescData(acldvppStreamDesc* desc, void* data);
aclError acldvppSetStreamDescEos(acldvppStreamDesc* desc, uint8_t eos);
aclError acldvppSetStreamDescSize(acldvppStreamDesc* desc, uint32_t size);
aclError acldvppSetStreamDescTimestamp(acldvppStreamDesc* desc, uint64_t timestamp);
aclError acldvppVpcBatchCropAsync(acldvppChannelDesc* desc, acldvppBatchPicDesc* inputs,
                                  uint32_t* roiNums, uint32_t size, acldvppBatchPicDesc* outputs,
                                  acldvppRoiConfig* cropAreas[], aclrtStream stream);
aclError acldvppVpcBatchCropResizeAsync(acldvppChannelDesc* desc, acldvppBatchPicDesc* inputs,
                                        uint32_t* roiNums, uint32_t size,
                                        acldvppBatchPicDesc* outputs, acldvppRoiConfig* cropAreas[],
                                        acldvppResizeConfig* config, aclrtStream stream);
aclError acldvppVpcCropAndPasteAsync(acldvppChannelDesc* desc, acldvppPicDesc* input,
                                     acldvppPicDesc* output, acldvppRoiConfig* cropArea,
                                     acldvppRoiConfig* pasteArea, aclrtStream stream);
aclError acldvppVpcCropAsync(acldvppChannelDesc* desc, acldvppPicDesc* input,
                             acldvppPicDesc* output, acldvppRoiConfig* cropArea,
                             aclrtStream stream);
aclError acldvppVpcCropResizeAsync(acldvppChannelDesc* desc, acldvppPicDesc* input,
                                   acldvppPicDesc* output, acldvppRoiConfig* cropArea,
                                   acldvppResizeConfig* config, aclrtStream stream);
aclError acldvppVpcCropResizePasteAsync(acldvppChannelDesc* desc, acldvppPicDesc* input,
                                        acldvppPicDesc* output, acldvppRoiConfig* cropArea,
                                        acldvppRoiConfig* pasteArea, acldvppResizeConfig* config,
                                        aclrtStream stream);
aclError acldvppVpcResizeAsync(acldvppChannelDesc* desc, acldvppPicDesc* input,
                               acldvppPicDesc* output, acldvppResizeConfig* config,
                               aclrtStream stream);

// Decoding video.
aclError aclvdecCreateChannel(aclvdecChannelDesc* desc);
aclvdecChannelDesc* aclvdecCreateChannelDesc(void);
aclError aclvdecDestroyChannel(aclvdecChannelDesc* desc);
aclError aclvdecDestroyChannelDesc(aclvdecChannelDesc* desc);
aclError aclvdecSendFrame(aclvdecChannelDesc* desc, acldvppStreamDesc* input,
                          acldvppPicDesc* output, aclvdecFrameConfig* config, void* userData);
aclError aclvdecSetChannelDescCallback(aclvdecChannelDesc* desc, aclvdecCallback callback);
aclError aclvdecSetChannelDescChannelId(aclvdecChannelDesc* desc, uint32_t channelId);
aclError aclvdecSetChannelDescEnType(aclvdecChannelDesc* desc, acldvppStreamFormat enType);
aclError aclvdecSetChannelDescOutPicFormat(aclvdecChannelDesc* desc,
                                           acldvppPixelFormat outPicFormat);
aclError aclvdecSetChannelDescThreadId(aclvdecChannelDesc* desc, uint64_t threadId);

// Encoding video.
aclError aclvencCreateChannel(aclvencChannelDesc* desc);
aclvencChannelDesc* aclvencCreateChannelDesc(void);
aclvencFrameConfig* aclvencCreateFrameConfig(void);
aclError aclvencDestroyChannel(aclvencChannelDesc* desc);
aclError aclvencDestroyChannelDesc(aclvencChannelDesc* desc);
aclError aclvencDestroyFrameConfig(aclvencFrameConfig* config);
aclError aclvencSendFrame(aclvencChannelDesc* desc, acldvppPicDesc* input, void* reserve,
                          aclvencFrameConfig* config, void* userdata);
aclError aclvencSetChannelDescCallback(aclvencChannelDesc* desc, aclvencCallback callback);
aclError aclvencSetChannelDescEnType(aclvencChannelDesc* desc, acldvppStreamFormat enType);
aclError aclvencSetChannelDescKeyFrameInterval(aclvencChannelDesc* desc, uint32_t keyFrameInterval);
aclError aclvencSetChannelDescMaxBitRate(aclvencChannelDesc* desc, uint32_t maxBitRate);
aclError aclvencSetChannelDescPicFormat(aclvencChannelDesc* desc, acldvppPixelFormat picFormat);
aclError aclvencSetChannelDescPicHeight(aclvencChannelDesc* desc, uint32_t picHeight);
aclError aclvencSetChannelDescPicWidth(aclvencChannelDesc* desc, uint32_t picWidth);
aclError aclvencSetChannelDescRcMode(aclvencChannelDesc* desc, uint32_t rcMode);
aclError aclvencSetChannelDescThreadId(aclvencChannelDesc* desc, uint64_t threadId);
aclError aclvencSetFrameConfigEos(aclvencFrameConfig* config, uint8_t eos);
aclError aclvencSetFrameConfigForceIFrame(aclvencFrameConfig* config, uint8_t forceIFrame);

#ifdef __cplusplus
}
#endif
