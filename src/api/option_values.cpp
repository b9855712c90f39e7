#include "api/option_values.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "support/error.h"

namespace foothill::api {
namespace {

using graph::DimSpec;

std::string_view strip_space(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string_view strip_pair(std::string_view text, char open, char close) {
  const bool enclosed = text.size() >= 2 && text.front() == open && text.back() == close;
  return enclosed ? strip_space(text.substr(1, text.size() - 2)) : text;
}

// An empty last part is dropped. Others are kept, so that "1,,3" is not taken for "1,3".
std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (text = strip_space(text); !text.empty();) {
    const size_t end = std::min(text.find(separator), text.size());
    parts.push_back(strip_space(text.substr(0, end)));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

// Names may hold colons, so the last one divides. With no colon, the name is empty.
std::pair<std::string, std::string_view> split_name(std::string_view item) {
  const size_t colon = item.rfind(':');
  if (colon == std::string_view::npos) return {"", item};
  return {std::string(strip(item.substr(0, colon))), strip(item.substr(colon + 1))};
}

// "a : 0" is "a:0".
std::string tidy_output_name(std::string_view name) {
  const auto [node, index] = split_name(name);
  return node.empty() ? std::string(name) : format("{}:{}", node, index);
}

DimSpec parse_dim(std::string_view text) {
  const size_t tilde = text.find('~');
  DimSpec dim;
  if (tilde == std::string_view::npos) {
    dim.size = parse_integer(text);
  } else {
    dim.min = parse_integer(text.substr(0, tilde));
    dim.max = parse_integer(text.substr(tilde + 1));
  }
  const bool ordered = dim.max == graph::kUnknownSize || dim.min <= dim.max;
  if (dim.size < graph::kUnknownSize || dim.min < 0 || !ordered) {
    fail(format("{} is not a dimension", quote(text)), "write a size, -1, or a range such as 1~8");
  }
  return dim;
}

std::optional<std::vector<DimSpec>> parse_dims(std::string_view text) {
  text = strip_pair(strip_pair(text, '[', ']'), '(', ')');
  if (text == "-2") return std::nullopt;
  std::vector<DimSpec> dims;
  for (const std::string_view part : split(text, ',')) dims.push_back(parse_dim(part));
  return dims;
}

DType parse_type(std::string_view text) {
  std::string name = lower_case(text);
  if (name.starts_with("dt_")) name.erase(0, 3);
  if (name.starts_with("fp")) name.erase(1, 1);
  if (name == "float") return DType::kF32;
  if (name == "double") return DType::kF64;
  if (const std::optional<DType> dtype = parse_dtype(name)) return *dtype;
  fail(format("{} is not a type", quote(text)), "write one such as FP32, FP16, UINT8 or INT32");
}

}  // namespace

std::string_view strip(std::string_view text) {
  text = strip_space(text);
  for (const char mark : {'"', '\''}) {
    // In `"a";"b"` the outer quotes are not a pair.
    if (std::ranges::count(text, mark) == 2) text = strip_pair(text, mark, mark);
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

int64_t parse_integer(std::string_view text) {
  text = strip(text);
  int64_t value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) {
    fail(format("{} is not a whole number", quote(text)),
         "write numbers in digits, with commas between them and semicolons between items");
  }
  return value;
}

graph::Strings parse_names(std::string_view text) {
  graph::Strings names;
  for (const std::string_view item : split(text, ';')) {
    if (!item.empty()) names.emplace_back(strip(item));
  }
  return names;
}

graph::Strings parse_output_names(std::string_view text) {
  graph::Strings names = parse_names(text);
  for (std::string& name : names) name = tidy_output_name(name);
  return names;
}

std::vector<Ints> parse_rows(std::string_view text) {
  std::vector<Ints> rows;
  for (const std::string& item : parse_names(text)) {
    Ints& row = rows.emplace_back();
    for (const std::string_view part : split(item, ',')) row.push_back(parse_integer(part));
  }
  return rows;
}

std::vector<InputShape> parse_shapes(std::string_view text) {
  std::vector<InputShape> shapes;
  if (text.starts_with('[') && text.find(':') == std::string_view::npos) {
    for (const std::string_view item : split(text, ']')) {
      const size_t open = item.find_first_not_of(",; \t\r\n");
      if (open == std::string_view::npos) continue;
      if (item[open] != '[') {
        fail(format("{} is not a shape in brackets", quote(item)), "write [1~8,3],[2]");
      }
      shapes.push_back({"", parse_dims(item.substr(open + 1))});
    }
    return shapes;
  }
  for (const std::string& item : parse_names(text)) {
    const auto [name, dims] = split_name(item);
    if (name.empty()) {
      fail(format("{} does not name an input", quote(item)), "write name:1,3,224,224;other:1,8");
    }
    shapes.push_back({name, parse_dims(dims)});
  }
  return shapes;
}

std::vector<OutputType> parse_output_types(std::string_view text) {
  std::vector<OutputType> types;
  for (const std::string& item : parse_names(text)) {
    const auto [output, type] = split_name(item);
    types.push_back({tidy_output_name(output), parse_type(type)});
  }
  return types;
}

}  // namespace foothill::api
