#include "api/ge/tensor_state.h"

#include <algorithm>

#include "api/messages.h"
#include "graph/ge_types.h"

namespace foothill::api {
namespace {

// The layouts that only give names to the axes of a dense tensor, or say nothing at all.
constexpr ge::Format kDenseFormats[] = {
    ge::FORMAT_ND,    ge::FORMAT_NCHW,     ge::FORMAT_NHWC,  ge::FORMAT_CHWN,
    ge::FORMAT_HWCN,  ge::FORMAT_NDHWC,    ge::FORMAT_NCDHW, ge::FORMAT_DHWCN,
    ge::FORMAT_DHWNC, ge::FORMAT_CN,       ge::FORMAT_NC,    ge::FORMAT_NCL,
    ge::FORMAT_MD,    ge::FORMAT_RESERVED, ge::FORMAT_ALL,   ge::FORMAT_NULL,
};

const DescState& kDefaultDesc = *new DescState;

bool is_dense(const DescState& desc) {
  return std::ranges::find(kDenseFormats, desc.format) != std::end(kDenseFormats);
}

DType checked_dtype(const DescState& desc) {
  if (!is_dense(desc)) {
    fail_unsupported(
        format("the tiled layout ge::Format {} is not implemented", static_cast<int>(desc.format)),
        "give the tensor in a dense layout such as FORMAT_ND or FORMAT_NCHW");
  }
  return graph::require_dtype_from_ge(desc.type);
}

Tensor checked_tensor(const TensorState& state, Bytes bytes) {
  const DescState& desc = state_of(state.desc);
  Tensor tensor(checked_dtype(desc), desc.dims, std::move(bytes));
  if (state.buffer.size != tensor.byte_size()) {
    const std::string cause = format("the tensor is {}, which takes {} bytes, but it holds {}",
                                     tensor, tensor.byte_size(), state.buffer.size);
    if (state.buffer.size < tensor.byte_size()) {
      fail(cause, "give SetData a size in bytes that fits the tensor's shape and type");
    }
    warn(cause);  // Programs written for a device pad their buffers.
  }
  return tensor;
}

bool has_type_of(const DescState& desc, const Tensor& tensor) {
  return desc.dims == tensor.shape() && graph::dtype_from_ge(desc.type) == tensor.dtype();
}

}  // namespace

const DescState& state_of(const ge::TensorDesc& desc) {
  const auto& state = Access::state(desc);
  return state ? *state : kDefaultDesc;
}

bool has_fixed_sizes(const graph::TensorSpec& spec) {
  return std::ranges::all_of(spec.sizes(), [](int64_t size) { return size >= 0; });
}

graph::TensorSpec to_spec(const ge::TensorDesc& client_desc) {
  const DescState& desc = state_of(client_desc);
  const DType dtype = checked_dtype(desc);
  if (std::ranges::count(desc.dims, ge::UNKNOWN_DIM_NUM) > 0) return {dtype, std::nullopt};
  if (std::ranges::any_of(desc.dims, [](int64_t size) { return size < ge::UNKNOWN_DIM; })) {
    fail(format("the shape {} has a negative dimension", desc.dims),
         "write -1 for an unknown size, and {-2} for an unknown rank");
  }
  graph::TensorSpec spec = graph::TensorSpec::from_sizes(dtype, desc.dims);
  if (desc.range.size() != desc.dims.size()) return spec;
  for (size_t axis = 0; axis < desc.dims.size(); ++axis) {
    if (desc.dims[axis] != ge::UNKNOWN_DIM) continue;
    graph::DimSpec& dim = (*spec.dims)[axis];
    dim.min = std::max<int64_t>(desc.range[axis].first, 0);
    dim.max = std::max(desc.range[axis].second, graph::kUnknownSize);
  }
  return spec;
}

Tensor to_engine(const ge::Tensor& client_tensor) {
  const Tensor tensor = share(client_tensor);
  return is_aligned(tensor) ? tensor : tensor.clone();
}

Tensor share(const ge::Tensor& tensor) {
  const TensorState& state = *Access::state(tensor);
  return checked_tensor(state, state.buffer.data);
}

Tensor borrow(const ge::Tensor& tensor) {
  const TensorState& state = *Access::state(tensor);
  return checked_tensor(state, Bytes(Bytes(), state.buffer.data.get()));
}

bool is_aligned(const Tensor& tensor) {
  const auto address = reinterpret_cast<uintptr_t>(tensor.data());
  return address != 0 && address % alignment_of(tensor.dtype()) == 0;
}

bool is_view_of(const Tensor& view, const ge::Tensor& tensor) {
  const TensorState& state = *Access::state(tensor);
  const DescState& desc = state_of(state.desc);
  return view.present() && view.data() == state.buffer.data.get() &&
         view.byte_size() == state.buffer.size && has_type_of(desc, view) && is_dense(desc);
}

ge::TensorDesc to_desc(const graph::TensorSpec& spec) {
  auto desc = std::make_shared<DescState>();
  desc->dims = desc->origin_dims = spec.sizes();
  desc->type = is_narrow(spec.dtype) ? ge::DT_UNDEFINED
                                     : static_cast<ge::DataType>(graph::to_ge(spec.dtype));
  if (spec.dims) {
    desc->real_dim_count = std::ssize(*spec.dims);
    for (const graph::DimSpec& dim : *spec.dims) {
      const bool fixed = dim.size != graph::kUnknownSize;
      desc->range.emplace_back(fixed ? dim.size : dim.min, fixed ? dim.size : dim.max);
    }
  }
  return Access::wrap<ge::TensorDesc>(std::move(desc));
}

ge::Tensor to_client(const Tensor& tensor) {
  ge::Tensor result(desc_of(tensor));
  share_bytes(tensor, result);
  return result;
}

ge::TensorDesc desc_of(const Tensor& tensor) {
  auto desc = std::make_shared<DescState>();
  desc->dims = desc->origin_dims = tensor.shape();
  desc->type = static_cast<ge::DataType>(graph::to_ge(tensor.dtype()));
  desc->size = static_cast<int64_t>(tensor.byte_size());
  desc->real_dim_count = std::ssize(tensor.shape());
  return Access::wrap<ge::TensorDesc>(std::move(desc));
}

void share_bytes(const Tensor& from, ge::Tensor& to) {
  Access::state(to)->buffer = {from.storage(), from.byte_size()};
}

bool describes(const ge::TensorDesc& desc, const Tensor& tensor) {
  return Access::state(desc) != nullptr && has_type_of(state_of(desc), tensor);
}

}  // namespace foothill::api
