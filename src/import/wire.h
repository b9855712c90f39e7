// Protocol Buffers messages, read in place. Every string and nested message is a view of the file.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <protozero/pbf_reader.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "support/tensor.h"

namespace foothill {

// Messages and names that are still in the file.
using Views = std::vector<std::string_view>;

[[noreturn]] void fail_damaged(std::string_view how);

// Steps through the fields of one message. Bytes that are not a message, or a field that is read
// as the wrong kind, give an Error.
class Fields {
 public:
  explicit Fields(std::string_view message) : reader_(message.data(), message.size()) {}

  bool next();
  uint32_t number() const { return number_; }

  int64_t integer() const;
  std::string_view bytes() const;  // A string or a nested message.
  std::string text() const { return std::string(bytes()); }

  // A repeated number may come one to a field or packed. These take either.
  void for_each_integer(const std::function<void(int64_t)>& visit) const;
  void append_integers(Ints& values) const;
  std::string_view fixed_width_values(size_t width) const;  // Little-endian.

 private:
  void read_value();

  protozero::pbf_reader reader_;
  uint32_t number_ = 0;
  protozero::pbf_wire_type wire_type_ = protozero::pbf_wire_type::unknown;
  int64_t integer_ = 0;
  std::string_view bytes_;
};

// Every value of one field.
std::vector<double> read_floats(std::string_view message, uint32_t number);
Ints read_ints(std::string_view message, uint32_t number);
Views read_views(std::string_view message, uint32_t number);
// The last string or message with this number.
std::optional<std::string_view> find_field(std::string_view message, uint32_t number);

}  // namespace foothill
