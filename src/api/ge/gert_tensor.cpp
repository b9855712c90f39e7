#include "api/ge/gert_tensor.h"

#include <atomic>

#include "graph/ge_types.h"

namespace foothill::api {
namespace {

// The handle of a TensorData whose memory the engine allocated.
struct SharedBytes {
  Bytes bytes;
  std::atomic<int64_t> users = 1;
};

ge::graphStatus manage(gert::TensorAddress handle, gert::TensorOperateType operation,
                       void** address) {
  auto* const shared = static_cast<SharedBytes*>(handle);
  if (operation == gert::kGetTensorAddress) *address = shared->bytes.get();
  if (operation == gert::kPlusShareCount) ++shared->users;
  if (operation == gert::kFreeTensor && --shared->users == 0) delete shared;
  return ge::GRAPH_SUCCESS;
}

Ints dims_of(const gert::Shape& shape) {
  Ints dims(shape.GetDimNum());
  for (size_t axis = 0; axis < dims.size(); ++axis) dims[axis] = shape.GetDim(axis);
  return dims;
}

}  // namespace

Buffer memory_of(const gert::Tensor& tensor) {
  const gert::TensorData& data = tensor.GetTensorData();
  auto* const address = static_cast<std::byte*>(data.GetAddr());
  if (address == nullptr) return {};
  if (data.GetManager() == manage) {
    return {static_cast<SharedBytes*>(data.GetHandle())->bytes, data.GetSize()};
  }
  const Bytes borrowed(Bytes(), address);
  if (data.GetSize() > 0) return {borrowed, data.GetSize()};
  const Tensor whole(graph::require_dtype_from_ge(tensor.GetDataType()),
                     dims_of(tensor.GetStorageShape()), nullptr);
  return {borrowed, whole.byte_size()};
}

ge::Tensor view_of(const gert::Tensor& tensor) {
  auto desc = std::make_shared<DescState>();
  desc->dims = dims_of(tensor.GetStorageShape());
  desc->format = tensor.GetStorageFormat();
  desc->type = tensor.GetDataType();
  ge::Tensor view(Access::wrap<ge::TensorDesc>(std::move(desc)));
  Access::state(view)->buffer = memory_of(tensor);
  return view;
}

void assign(gert::Tensor& target, const Tensor& result) {
  if (result.shape().size() > gert::Shape::kMaxDimNum) {
    fail(format("an output is {}, whose rank is too high for a gert::Tensor", result),
         "use RunGraphWithStreamAsync");
  }
  if (target.GetAddr() == nullptr) {
    target.SetData(gert::TensorData(new SharedBytes{result.storage()}, manage, result.byte_size(),
                                    gert::kOnDeviceHbm));
  }
  gert::Shape shape;
  for (const int64_t size : result.shape()) shape.AppendDim(size);
  target.MutableOriginShape() = target.MutableStorageShape() = shape;
  target.SetDataType(static_cast<ge::DataType>(graph::to_ge(result.dtype())));
}

}  // namespace foothill::api
