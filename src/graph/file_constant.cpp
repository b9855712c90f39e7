#include "graph/file_constant.h"

#include "graph/rewriting.h"
#include "support/file.h"

namespace foothill::graph {

void read_file_constant(Node& node) {
  if (!is_ge(node, "FileConstant")) return;
  const auto path = attribute_of<std::string>(node, "file_path");
  if (path.empty())
    fail("its attribute file_path is not set", "name the file there, not by file_id");
  const auto dtype = attribute_of<DType>(node, "dtype");
  const auto shape = attribute_of<Ints>(node, "shape");
  const size_t size = element_count(shape) * size_of(dtype);
  const InputFile file(path);
  if (file.size() != size) {
    fail(format("{} has {} bytes, but {}{} takes {}", quote(path), file.size(), dtype, shape, size),
         "give the shape and type that the file was written with");
  }
  const Tensor value(dtype, shape);
  file.read_at(0, {value.data(), size});
  node.type = "Const";
  node.attributes = {{"value", value}};
}

}  // namespace foothill::graph
