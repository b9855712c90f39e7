#include "inputs.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "api/option_values.h"
#include "api/options.h"
#include "common/usage.h"
#include "elements.h"
#include "npy.h"
#include "npz.h"
#include "random_input.h"
#include "support/error.h"

namespace foothill::tool {
namespace {

using graph::DimSpec;
using graph::kUnknownSize;

constexpr std::string_view kRandom = "random";

template <typename Body>
void at_place(std::string_view place, Body body) {
  try {
    body();
  } catch (Error& error) {
    error.add_place(place);
    throw;
  }
}

const std::vector<DimSpec>& known_dims(const graph::Input& input) {
  if (input.spec.dims) return *input.spec.dims;
  fail(format("the model does not give the rank of input {}", quote(input.name)),
       format("give its shape, as in --shape {}:1,3", input.name));
}

// The file's size settles one unknown dimension.
Tensor read_raw(const Buffer& file, const graph::Input& input) {
  known_dims(input);
  Ints shape = input.spec.sizes();
  const std::string fix = format("give its shape with --shape {}:SIZES, or use .npy", input.name);
  if (std::ranges::count(shape, kUnknownSize) > 1) {
    fail(format("raw data has no shape, and {} has several unknown sizes", input.spec), fix);
  }
  const auto bytes = [&] { return element_count(shape) * size_of(input.spec.dtype); };
  if (const auto unknown = std::ranges::find(shape, kUnknownSize); unknown != shape.end()) {
    *unknown = 1;
    if (bytes() > 0) *unknown = static_cast<int64_t>(file.size / bytes());
  }
  if (bytes() != file.size) {
    fail(format("its {} bytes of raw data do not fit {}", file.size, input.spec),
         format("write {} elements, and {}", numpy_name(input.spec.dtype), fix));
  }
  return {input.spec.dtype, shape, file.data};
}

Tensor fitted(const Tensor& tensor, const graph::TensorSpec& spec) {
  const auto fits = [](const DimSpec& dim, int64_t size) {
    return dim.size == kUnknownSize || dim.size == size;
  };
  if (spec.dims && !std::ranges::equal(*spec.dims, tensor.shape(), fits)) {
    fail(format("the array is {}, but the input is {}", tensor, spec), "save it in that shape");
  }
  const Tensor result = converted_exactly(tensor, spec.dtype);
  if (!result.present()) {
    fail(format("the array is {}, and converting it to the input's {} would change its values",
                numpy_name(tensor.dtype()), numpy_name(spec.dtype)),
         format("convert it yourself, with astype(\"{}\")", numpy_name(spec.dtype)));
  }
  if (spec.dtype == DType::kBool) {
    // Generated code relies on true being 1.
    for (uint8_t& byte : result.elements<uint8_t>()) byte = byte != 0 ? 1 : 0;
  }
  return result;
}

class Gatherer {
 public:
  Gatherer(const graph::Graph& graph, const Job& job)
      : graph_(graph),
        job_(job),
        declared_(graph.inputs),
        result_{Tensors(declared_.size()), graph::Strings(declared_.size(), "default")} {}

  Inputs run() {
    at_place("--shape", [&] {
      const api::Options shapes = {{"input_shape", join(job_.shapes, ";")}};
      declared_ = api::apply_options({.inputs = declared_}, shapes).inputs;
    });
    for (const std::string& dim : job_.dims) at_place("--dim", [&] { set_dim(dim); });
    // Files that name their inputs go first, and the others fill what is left.
    std::vector<std::string> unnamed;
    for (const std::string& argument : job_.inputs) {
      const size_t equals = argument.find('=');
      if (equals == std::string::npos || std::filesystem::exists(argument)) {
        unnamed.push_back(argument);
      } else {
        read(argument.substr(equals + 1), find(argument.substr(0, equals)));
      }
    }
    for (const std::string& path : unnamed) read(path, std::nullopt);
    make_up_the_rest();
    return result_;
  }

 private:
  std::string input_names() const {
    graph::Strings names;
    for (const graph::Input& input : declared_) names.push_back(quote(input.name));
    return names.empty() ? "it has none" : join(names);
  }

  size_t find(const std::string& name) const {
    const auto found = std::ranges::find(declared_, name, &graph::Input::name);
    if (found != declared_.end()) return found - declared_.begin();
    fail(format("the model has no input {}", quote(name)),
         format("name one of its inputs: {}", input_names()));
  }

  bool is_missing(size_t position) const {
    return !result_.tensors[position].present() && !declared_[position].default_value.present();
  }

  size_t next_missing() const {
    for (size_t i = 0; i < declared_.size(); ++i) {
      if (is_missing(i)) return i;
    }
    fail("there are more arrays than the model has inputs",
         format("give one for each, and name any that has a default: {}", input_names()));
  }

  // Returns false if no unknown dimension has the name.
  bool fix_size(const std::string& name, int64_t size) {
    bool found = false;
    for (graph::Input& input : declared_) {
      if (!input.spec.dims || name.empty()) continue;
      for (DimSpec& dim : *input.spec.dims) {
        if (dim.name != name || dim.size != kUnknownSize) continue;
        dim.size = size;
        found = true;
      }
    }
    return found;
  }

  void set_dim(const std::string& text) {
    const size_t equals = text.rfind('=');
    if (equals == std::string::npos) throw UsageError("--dim takes NAME=SIZE, as in batch=4");
    const std::string name(api::strip(std::string_view(text).substr(0, equals)));
    const int64_t size = api::parse_integer(text.substr(equals + 1));
    if (size < 0) fail(format("{} is not a size", size), "give 0 or more");
    if (fix_size(name, size)) return;
    fail(format("no input has an unknown dimension named {}", quote(name)),
         "use a name that `foothill inspect` shows, once");
  }

  template <typename Read>
  void set(size_t position, const std::string& path, Read read) {
    const graph::Input& input = declared_[position];
    at_place(format("input {}", quote(input.name)), [&] {
      if (result_.tensors[position].present()) fail("it is given twice", "give it once");
      result_.tensors[position] = fitted(read(input), input.spec);
      result_.sources[position] = path;
    });
  }

  void set_npy(size_t position, const std::string& path, const Buffer& npy) {
    set(position, path, [&](const graph::Input& input) { return read_npy(npy, input.spec.dtype); });
  }

  void read_archive(const std::string& path, const Buffer& file, std::optional<size_t> position) {
    const std::vector<NpzEntry> entries = read_npz(file);
    if (position) {
      const auto named = std::ranges::find(entries, declared_[*position].name, &NpzEntry::name);
      if (named == entries.end() && entries.size() != 1) {
        fail(format("the archive has no array {}", quote(declared_[*position].name)),
             "save the array under that name, or alone");
      }
      return set_npy(*position, path, (named == entries.end() ? entries.front() : *named).npy);
    }
    // numpy.savez calls the arrays that have no name arr_0, arr_1 and so on.
    const auto is_unnamed = [&](const std::string& name) {
      return name.starts_with("arr_") && !std::ranges::count(declared_, name, &graph::Input::name);
    };
    for (const auto& [name, npy] : entries) {
      if (!is_unnamed(name)) set_npy(find(name), path, npy);
    }
    for (const auto& [name, npy] : entries) {
      if (is_unnamed(name)) set_npy(next_missing(), path, npy);
    }
  }

  void read(const std::string& path, std::optional<size_t> position) {
    const Buffer file = read_file(path);
    const std::string extension = api::lower_case(std::filesystem::path(path).extension().string());
    at_place(format("file {}", quote(path)), [&] {
      // Raw data may begin with any bytes, so a name that says what it is comes first.
      const bool is_raw = extension == ".bin" || extension == ".raw";
      if (!is_raw && is_npz(file)) return read_archive(path, file, position);
      const size_t target = position ? *position : next_missing();
      if (is_npy(file)) return set_npy(target, path, file);
      if (!is_raw) {
        fail("this is not a .npy or .npz file",
             "save it with numpy.save, or end its name with .bin if it holds raw elements");
      }
      set(target, path, [&](const graph::Input& input) { return read_raw(file, input); });
    });
  }

  // A size that a file or --shape gives also holds for the other dimensions of that name.
  void share_sizes() {
    for (size_t i = 0; i < declared_.size(); ++i) {
      const Tensor& given = result_.tensors[i];
      const Ints sizes = given.present() ? given.shape() : declared_[i].spec.sizes();
      const auto& dims = graph_.inputs[i].spec.dims;
      if (!dims || dims->size() != sizes.size()) continue;
      for (size_t axis = 0; axis < sizes.size(); ++axis) {
        if (sizes[axis] >= 0) fix_size((*dims)[axis].name, sizes[axis]);
      }
    }
  }

  void make_up_the_rest() {
    share_sizes();
    std::mt19937_64 generator(job_.seed);
    for (size_t i = 0; i < declared_.size(); ++i) {
      if (!is_missing(i)) continue;
      const graph::Input& input = declared_[i];
      if (!job_.random && !job_.inputs.empty()) {
        fail(format("the input {}, which is {}, is not given", quote(input.name), input.spec),
             format("add {}=FILE, or --random to make up the missing inputs", input.name));
      }
      Ints shape;
      for (const DimSpec& dim : known_dims(input)) {
        shape.push_back(dim.size == kUnknownSize ? likely_size(dim, shape.size()) : dim.size);
        fix_size(dim.name, shape.back());
      }
      result_.tensors[i] = random_input(graph_, input, shape, generator);
      result_.sources[i] = kRandom;
    }
  }

  const graph::Graph& graph_;
  const Job& job_;
  std::vector<graph::Input> declared_;  // With the sizes that have been settled so far.
  Inputs result_;
};

const Tensor& value_of(const graph::Graph& graph, const Inputs& inputs, size_t position) {
  const Tensor& given = inputs.tensors[position];
  return given.present() ? given : graph.inputs[position].default_value;
}

}  // namespace

Inputs gather_inputs(const graph::Graph& graph, const Job& job) {
  return Gatherer(graph, job).run();
}

Tensors run_model(const Model& model, const Inputs& inputs) {
  try {
    return model.run(inputs.tensors);
  } catch (Error& error) {
    graph::Strings made_up;
    for (size_t i = 0; i < inputs.sources.size(); ++i) {
      if (inputs.sources[i] != kRandom) continue;
      made_up.push_back(format("{} {}", quote(model.graph().inputs[i].name), inputs.tensors[i]));
    }
    if (made_up.empty() || error.kind() != ErrorKind::kInvalid) throw;
    error.add_place(format("with the random {} (see --shape and --dim)", join(made_up)));
    throw;
  }
}

std::string inputs_text(const graph::Graph& graph, const Inputs& inputs) {
  std::string text;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    text += format("input  {} {} ({})\n", quote(graph.inputs[i].name), value_of(graph, inputs, i),
                   inputs.sources[i]);
  }
  return text;
}

Json inputs_json(const graph::Graph& graph, const Inputs& inputs) {
  Json list = Json::array();
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    list.push_back(tensor_json(graph.inputs[i].name, value_of(graph, inputs, i)));
    list.back()["source"] = inputs.sources[i];
  }
  return list;
}

Json tensor_json(const std::string& name, const Tensor& tensor) {
  return spec_json(name, graph::TensorSpec::from_sizes(tensor.dtype(), tensor.shape()));
}

}  // namespace foothill::tool
