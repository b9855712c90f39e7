// The calls of the DVPP media hardware.
#include "acl/ops/acl_dvpp.h"
#include "api/acl/refusal.h"

using namespace foothill::api::acl;

constexpr Refusal kMedia{"DVPP media processing is not supported",
                         "decode, resize and encode on the CPU, with OpenCV or FFmpeg for example"};

acldvppBatchPicDesc* acldvppCreateBatchPicDesc(uint32_t) {
  return refuse_value<acldvppBatchPicDesc*>(kMedia);
}
aclError acldvppCreateChannel(acldvppChannelDesc*) { return refuse(kMedia); }
acldvppChannelDesc* acldvppCreateChannelDesc() { return refuse_value<acldvppChannelDesc*>(kMedia); }
acldvppJpegeConfig* acldvppCreateJpegeConfig() { return refuse_value<acldvppJpegeConfig*>(kMedia); }
acldvppPicDesc* acldvppCreatePicDesc() { return refuse_value<acldvppPicDesc*>(kMedia); }
acldvppResizeConfig* acldvppCreateResizeConfig() {
  return refuse_value<acldvppResizeConfig*>(kMedia);
}
acldvppRoiConfig* acldvppCreateRoiConfig(uint32_t, uint32_t, uint32_t, uint32_t) {
  return refuse_value<acldvppRoiConfig*>(kMedia);
}
acldvppStreamDesc* acldvppCreateStreamDesc() { return refuse_value<acldvppStreamDesc*>(kMedia); }
aclError acldvppDestroyBatchPicDesc(acldvppBatchPicDesc*) { return refuse(kMedia); }
aclError acldvppDestroyChannel(acldvppChannelDesc*) { return refuse(kMedia); }
aclError acldvppDestroyChannelDesc(acldvppChannelDesc*) { return refuse(kMedia); }
aclError acldvppDestroyJpegeConfig(acldvppJpegeConfig*) { return refuse(kMedia); }
aclError acldvppDestroyPicDesc(acldvppPicDesc*) { return refuse(kMedia); }
aclError acldvppDestroyResizeConfig(acldvppResizeConfig*) { return refuse(kMedia); }
aclError acldvppDestroyRoiConfig(acldvppRoiConfig*) { return refuse(kMedia); }
aclError acldvppDestroyStreamDesc(acldvppStreamDesc*) { return refuse(kMedia); }
acldvppPicDesc* acldvppGetPicDesc(acldvppBatchPicDesc*, uint32_t) {
  return refuse_value<acldvppPicDesc*>(kMedia);
}
void* acldvppGetPicDescData(const acldvppPicDesc*) { return refuse_value<void*>(kMedia); }
acldvppPixelFormat acldvppGetPicDescFormat(const acldvppPicDesc*) {
  return refuse_value<acldvppPixelFormat>(kMedia);
}
uint32_t acldvppGetPicDescHeight(const acldvppPicDesc*) { return refuse_value<uint32_t>(kMedia); }
uint32_t acldvppGetPicDescHeightStride(const acldvppPicDesc*) {
  return refuse_value<uint32_t>(kMedia);
}
uint32_t acldvppGetPicDescRetCode(const acldvppPicDesc*) { return refuse_value<uint32_t>(kMedia); }
uint32_t acldvppGetPicDescSize(const acldvppPicDesc*) { return refuse_value<uint32_t>(kMedia); }
uint32_t acldvppGetPicDescWidth(const acldvppPicDesc*) { return refuse_value<uint32_t>(kMedia); }
uint32_t acldvppGetPicDescWidthStride(const acldvppPicDesc*) {
  return refuse_value<uint32_t>(kMedia);
}
void* acldvppGetStreamDescData(const acldvppStreamDesc*) { return refuse_value<void*>(kMedia); }
uint32_t acldvppGetStreamDescRetCode(const acldvppStreamDesc*) {
  return refuse_value<uint32_t>(kMedia);
}
uint32_t acldvppGetStreamDescSize(const acldvppStreamDesc*) {
  return refuse_value<uint32_t>(kMedia);
}
aclError acldvppJpegDecodeAsync(acldvppChannelDesc*, const void*, uint32_t, acldvppPicDesc*,
                                aclrtStream) {
  return refuse(kMedia);
}
aclError acldvppJpegEncodeAsync(acldvppChannelDesc*, acldvppPicDesc*, const void*, uint32_t*,
                                acldvppJpegeConfig*, aclrtStream) {
  return refuse(kMedia);
}
aclError acldvppJpegGetImageInfo(const void*, uint32_t, uint32_t*, uint32_t*, int32_t*) {
  return refuse(kMedia);
}
aclError acldvppJpegGetImageInfoV2(const void*, uint32_t, uint32_t*, uint32_t*, int32_t*,
                                   acldvppJpegFormat*) {
  return refuse(kMedia);
}
aclError acldvppJpegPredictDecSize(const void*, uint32_t, acldvppPixelFormat, uint32_t*) {
  return refuse(kMedia);
}
aclError acldvppJpegPredictEncSize(const acldvppPicDesc*, const acldvppJpegeConfig*, uint32_t*) {
  return refuse(kMedia);
}
aclError acldvppPngDecodeAsync(acldvppChannelDesc*, const void*, uint32_t, acldvppPicDesc*,
                               aclrtStream) {
  return refuse(kMedia);
}
aclError acldvppPngGetImageInfo(const void*, uint32_t, uint32_t*, uint32_t*, int32_t*) {
  return refuse(kMedia);
}
aclError acldvppSetChannelDescMode(acldvppChannelDesc*, uint32_t) { return refuse(kMedia); }
aclError acldvppSetJpegeConfigLevel(acldvppJpegeConfig*, uint32_t) { return refuse(kMedia); }
aclError acldvppSetPicDescData(acldvppPicDesc*, void*) { return refuse(kMedia); }
aclError acldvppSetPicDescFormat(acldvppPicDesc*, acldvppPixelFormat) { return refuse(kMedia); }
aclError acldvppSetPicDescHeight(acldvppPicDesc*, uint32_t) { return refuse(kMedia); }
aclError acldvppSetPicDescHeightStride(acldvppPicDesc*, uint32_t) { return refuse(kMedia); }
aclError acldvppSetPicDescSize(acldvppPicDesc*, uint32_t) { return refuse(kMedia); }
aclError acldvppSetPicDescWidth(acldvppPicDesc*, uint32_t) { return refuse(kMedia); }
aclError acldvppSetPicDescWidthStride(acldvppPicDesc*, uint32_t) { return refuse(kMedia); }
aclError acldvppSetResizeConfigInterpolation(acldvppResizeConfig*, uint32_t) {
  return refuse(kMedia);
}
aclError acldvppSetRoiConfigBottom(acldvppRoiConfig*, uint32_t) { return refuse(kMedia); }
aclError acldvppSetRoiConfigLeft(acldvppRoiConfig*, uint32_t) { return refuse(kMedia); }
aclError acldvppSetRoiConfigRight(acldvppRoiConfig*, uint32_t) { return refuse(kMedia); }
aclError acldvppSetRoiConfigTop(acldvppRoiConfig*, uint32_t) { return refuse(kMedia); }
aclError acldvppSetStreamDescData(acldvppStreamDesc*, void*) { return refuse(kMedia); }
aclError acldvppSetStreamDescEos(acldvppStreamDesc*, uint8_t) { return refuse(kMedia); }
aclError acldvppSetStreamDescSize(acldvppStreamDesc*, uint32_t) { return refuse(kMedia); }
aclError acldvppSetStreamDescTimestamp(acldvppStreamDesc*, uint64_t) { return refuse(kMedia); }
aclError acldvppVpcBatchCropAsync(acldvppChannelDesc*, acldvppBatchPicDesc*, uint32_t*, uint32_t,
                                  acldvppBatchPicDesc*, acldvppRoiConfig**, aclrtStream) {
  return refuse(kMedia);
}
aclError acldvppVpcBatchCropResizeAsync(acldvppChannelDesc*, acldvppBatchPicDesc*, uint32_t*,
                                        uint32_t, acldvppBatchPicDesc*, acldvppRoiConfig**,
                                        acldvppResizeConfig*, aclrtStream) {
  return refuse(kMedia);
}
aclError acldvppVpcCropAndPasteAsync(acldvppChannelDesc*, acldvppPicDesc*, acldvppPicDesc*,
                                     acldvppRoiConfig*, acldvppRoiConfig*, aclrtStream) {
  return refuse(kMedia);
}
aclError acldvppVpcCropAsync(acldvppChannelDesc*, acldvppPicDesc*, acldvppPicDesc*,
                             acldvppRoiConfig*, aclrtStream) {
  return refuse(kMedia);
}
aclError acldvppVpcCropResizeAsync(acldvppChannelDesc*, acldvppPicDesc*, acldvppPicDesc*,
                                   acldvppRoiConfig*, acldvppResizeConfig*, aclrtStream) {
  return refuse(kMedia);
}
aclError acldvppVpcCropResizePasteAsync(acldvppChannelDesc*, acldvppPicDesc*, acldvppPicDesc*,
                                        acldvppRoiConfig*, acldvppRoiConfig*, acldvppResizeConfig*,
                                        aclrtStream) {
  return refuse(kMedia);
}
aclError acldvppVpcResizeAsync(acldvppChannelDesc*, acldvppPicDesc*, acldvppPicDesc*,
                               acldvppResizeConfig*, aclrtStream) {
  return refuse(kMedia);
}
aclError aclvdecCreateChannel(aclvdecChannelDesc*) { return refuse(kMedia); }
aclvdecChannelDesc* aclvdecCreateChannelDesc() { return refuse_value<aclvdecChannelDesc*>(kMedia); }
aclError aclvdecDestroyChannel(aclvdecChannelDesc*) { return refuse(kMedia); }
aclError aclvdecDestroyChannelDesc(aclvdecChannelDesc*) { return refuse(kMedia); }
aclError aclvdecSendFrame(aclvdecChannelDesc*, acldvppStreamDesc*, acldvppPicDesc*,
                          aclvdecFrameConfig*, void*) {
  return refuse(kMedia);
}
aclError aclvdecSetChannelDescCallback(aclvdecChannelDesc*, aclvdecCallback) {
  return refuse(kMedia);
}
aclError aclvdecSetChannelDescChannelId(aclvdecChannelDesc*, uint32_t) { return refuse(kMedia); }
aclError aclvdecSetChannelDescEnType(aclvdecChannelDesc*, acldvppStreamFormat) {
  return refuse(kMedia);
}
aclError aclvdecSetChannelDescOutPicFormat(aclvdecChannelDesc*, acldvppPixelFormat) {
  return refuse(kMedia);
}
aclError aclvdecSetChannelDescThreadId(aclvdecChannelDesc*, uint64_t) { return refuse(kMedia); }
aclError aclvencCreateChannel(aclvencChannelDesc*) { return refuse(kMedia); }
aclvencChannelDesc* aclvencCreateChannelDesc() { return refuse_value<aclvencChannelDesc*>(kMedia); }
aclvencFrameConfig* aclvencCreateFrameConfig() { return refuse_value<aclvencFrameConfig*>(kMedia); }
aclError aclvencDestroyChannel(aclvencChannelDesc*) { return refuse(kMedia); }
aclError aclvencDestroyChannelDesc(aclvencChannelDesc*) { return refuse(kMedia); }
aclError aclvencDestroyFrameConfig(aclvencFrameConfig*) { return refuse(kMedia); }
aclError aclvencSendFrame(aclvencChannelDesc*, acldvppPicDesc*, void*, aclvencFrameConfig*, void*) {
  return refuse(kMedia);
}
aclError aclvencSetChannelDescCallback(aclvencChannelDesc*, aclvencCallback) {
  return refuse(kMedia);
}
aclError aclvencSetChannelDescEnType(aclvencChannelDesc*, acldvppStreamFormat) {
  return refuse(kMedia);
}
aclError aclvencSetChannelDescKeyFrameInterval(aclvencChannelDesc*, uint32_t) {
  return refuse(kMedia);
}
aclError aclvencSetChannelDescMaxBitRate(aclvencChannelDesc*, uint32_t) { return refuse(kMedia); }
aclError aclvencSetChannelDescPicFormat(aclvencChannelDesc*, acldvppPixelFormat) {
  return refuse(kMedia);
}
aclError aclvencSetChannelDescPicHeight(aclvencChannelDesc*, uint32_t) { return refuse(kMedia); }
aclError aclvencSetChannelDescPicWidth(aclvencChannelDesc*, uint32_t) { return refuse(kMedia); }
aclError aclvencSetChannelDescRcMode(aclvencChannelDesc*, uint32_t) { return refuse(kMedia); }
aclError aclvencSetChannelDescThreadId(aclvencChannelDesc*, uint64_t) { return refuse(kMedia); }
aclError aclvencSetFrameConfigEos(aclvencFrameConfig*, uint8_t) { return refuse(kMedia); }
aclError aclvencSetFrameConfigForceIFrame(aclvencFrameConfig*, uint8_t) { return refuse(kMedia); }
