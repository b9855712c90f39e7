#include <algorithm>
#include <cctype>
#include <cmath>
#include <filesystem>
#include <limits>
#include <set>

#include "api/extensions.h"
#include "api/option_values.h"
#include "commands.h"
#include "common/usage.h"
#include "elements.h"
#include "import/load.h"
#include "inputs.h"
#include "npy.h"
#include "npz.h"
#include "support/error.h"

namespace foothill::tool {
namespace {

namespace fs = std::filesystem;

Buffer npy_file(const Tensor& tensor) {
  const std::string header = npy_header(tensor);
  const size_t size = header.size() + tensor.byte_size();
  const Buffer file{allocate_bytes(size), size};
  std::byte* const elements = std::ranges::copy(as_bytes(std::span(header)), file.data.get()).out;
  std::copy_n(tensor.data(), tensor.byte_size(), elements);
  return file;
}

// Where the outputs go. It is checked before the run, which may be long.
class Destination {
 public:
  Destination(const std::string& path, const std::vector<graph::Output>& outputs)
      : path_(path), extension_(api::lower_case(fs::path(path).extension().string())) {
    is_folder_ = path.ends_with('/') || fs::is_directory(path);
    const bool is_single = extension_ == ".npy" || extension_ == ".bin";
    if (!is_folder_ && !is_single && extension_ != ".npz") {
      throw UsageError("--output must end with .npz, .npy or .bin, or with / for a folder");
    }
    if (!is_folder_ && is_single && outputs.size() != 1) {
      fail(format("the model has {} outputs, and {} holds one", outputs.size(), quote(path)),
           "write to an .npz file or a folder");
    }
    std::set<std::string> taken;
    for (const graph::Output& output : outputs) {
      std::string name = is_folder_ ? file_name(output.name) : output.name;
      while (!taken.insert(name).second) name += '_';
      names_.push_back(name);
    }
  }

  void write(const Tensors& tensors) const {
    if (is_folder_) {
      fs::create_directories(path_);
      for (size_t i = 0; i < tensors.size(); ++i) {
        write_file_atomically(fs::path(path_) / (names_[i] + ".npy"), npy_file(tensors[i]).bytes());
      }
    } else if (extension_ == ".npz") {
      std::vector<NpzEntry> entries(tensors.size());
      for (size_t i = 0; i < tensors.size(); ++i) entries[i] = {names_[i], npy_file(tensors[i])};
      write_file_atomically(path_, write_npz(entries).bytes());
    } else if (extension_ == ".npy") {
      write_file_atomically(path_, npy_file(tensors[0]).bytes());
    } else {
      write_file_atomically(path_, std::span(tensors[0].data(), tensors[0].byte_size()));
    }
  }

 private:
  // The model chooses the name, and must not choose the folder.
  static std::string file_name(std::string name) {
    std::ranges::replace_if(name, [](unsigned char c) { return c == '/' || std::iscntrl(c); }, '_');
    return name;
  }

  std::string path_;
  std::string extension_;
  bool is_folder_ = false;
  graph::Strings names_;
};

std::string element_text(const Tensor& numbers, int64_t position) {
  const Scalar value = numbers.at(position);
  return is_float(numbers.dtype()) ? format("{:.6g}", value.as_double()) : to_string(value);
}

std::string summary(const Tensor& tensor) {
  constexpr int64_t kShown = 8;
  const Tensor numbers = decoded(tensor);
  graph::Strings first;
  for (int64_t i = 0; i < std::min(numbers.size(), kShown); ++i) {
    first.push_back(element_text(numbers, i));
  }
  if (numbers.size() <= kShown) return format("  [{}]\n", join(first));
  double least = std::numeric_limits<double>::quiet_NaN();
  double most = least;
  double sum = 0;
  int64_t nans = 0;
  for (int64_t i = 0; i < numbers.size(); ++i) {
    const double value = numbers.at(i).as_double();
    least = std::fmin(least, value);
    most = std::fmax(most, value);
    sum += value;
    nans += std::isnan(value) ? 1 : 0;
  }
  return format("  [{}, ...]\n  min {:.6g}, max {:.6g}, mean {:.6g}{}\n", join(first), least, most,
                sum / static_cast<double>(numbers.size()),
                nans > 0 ? format(", {} NaN", nans) : "");
}

Json values_json(const Tensor& tensor) {
  const Tensor numbers = decoded(tensor);
  const DType dtype = numbers.dtype();
  Json list = Json::array();
  for (int64_t i = 0; i < numbers.size(); ++i) {
    const Scalar value = numbers.at(i);
    if (is_integer(dtype)) {
      list.push_back(is_signed_integer(dtype) ? Json(value.as_int()) : Json(value.as_unsigned()));
    } else {
      list.push_back(is_float(dtype) ? number_json(value.as_double()) : Json(value.as_bool()));
    }
  }
  return list;
}

}  // namespace

std::string run(const Job& job, const std::string& output, bool as_json) {
  const Model model(api::extended(load_graph(fs::path(job.model))), job.options());
  const graph::Graph& graph = model.graph();
  std::optional<Destination> destination;
  if (!output.empty()) destination.emplace(output, graph.outputs);
  const Inputs inputs = gather_inputs(graph, job);
  const Tensors results = run_model(model, inputs);
  if (destination) destination->write(results);

  if (as_json) {
    Json outputs = Json::array();
    for (size_t i = 0; i < results.size(); ++i) {
      outputs.push_back(tensor_json(graph.outputs[i].name, results[i]));
      if (!destination) outputs.back()["values"] = values_json(results[i]);
    }
    return json_text({{"inputs", inputs_json(graph, inputs)}, {"outputs", outputs}});
  }
  std::string text = inputs_text(graph, inputs);
  for (size_t i = 0; i < results.size(); ++i) {
    text +=
        format("output {} {}\n{}", quote(graph.outputs[i].name), results[i], summary(results[i]));
  }
  return destination ? text + format("wrote {}\n", quote(output)) : text;
}

}  // namespace foothill::tool
