#include "import/wire.h"

#include <cstring>

#include "support/error.h"

namespace foothill {

using WireType = protozero::pbf_wire_type;

void fail_damaged(std::string_view how) {
  fail(format("the model is damaged: {}", how), "download or export it again");
}

bool Fields::next() {
  try {
    if (!reader_.next()) return false;
    read_value();
    return true;
  } catch (const protozero::end_of_buffer_exception&) {
    fail("the model is truncated: it ends in the middle of a field",
         "download or copy it again, and compare the sizes");
  } catch (const protozero::exception& error) {
    fail_damaged(error.what());
  }
}

void Fields::read_value() {
  number_ = reader_.tag();
  wire_type_ = reader_.wire_type();
  if (wire_type_ == WireType::varint) {
    integer_ = reader_.get_int64();
  } else if (wire_type_ == WireType::length_delimited) {
    const protozero::data_view view = reader_.get_view();
    bytes_ = {view.data(), view.size()};
  } else {
    const char* const start = reader_.data().data();
    reader_.skip();
    bytes_ = {start, reader_.data().data()};
  }
}

int64_t Fields::integer() const {
  if (wire_type_ != WireType::varint) fail_damaged(format("field {} is not an integer", number_));
  return integer_;
}

std::string_view Fields::bytes() const {
  if (wire_type_ != WireType::length_delimited) {
    fail_damaged(format("field {} is not a string or a message", number_));
  }
  return bytes_;
}

void Fields::for_each_integer(const std::function<void(int64_t)>& visit) const {
  if (wire_type_ == WireType::varint) {
    visit(integer_);
    return;
  }
  const std::string_view packed = bytes();
  const char* position = packed.data();
  const char* const end = position + packed.size();
  try {
    while (position != end) {
      visit(static_cast<int64_t>(protozero::decode_varint(&position, end)));
    }
  } catch (const protozero::exception&) {
    fail_damaged(format("field {} is not a list of integers", number_));
  }
}

void Fields::append_integers(Ints& values) const {
  for_each_integer([&](int64_t value) { values.push_back(value); });
}

std::string_view Fields::fixed_width_values(size_t width) const {
  if (wire_type_ == WireType::varint || bytes_.size() % width != 0) {
    fail_damaged(format("field {} is not a list of {}-byte numbers", number_, width));
  }
  return bytes_;
}

std::vector<double> read_floats(std::string_view message, uint32_t number) {
  std::vector<double> values;
  for (Fields field(message); field.next();) {
    if (field.number() != number) continue;
    const std::string_view bytes = field.fixed_width_values(sizeof(float));
    for (size_t at = 0; at < bytes.size(); at += sizeof(float)) {
      float value = 0;
      std::memcpy(&value, &bytes[at], sizeof(float));
      values.push_back(value);
    }
  }
  return values;
}

Ints read_ints(std::string_view message, uint32_t number) {
  Ints values;
  for (Fields field(message); field.next();) {
    if (field.number() == number) field.append_integers(values);
  }
  return values;
}

Views read_views(std::string_view message, uint32_t number) {
  Views views;
  for (Fields field(message); field.next();) {
    if (field.number() == number) views.push_back(field.bytes());
  }
  return views;
}

std::optional<std::string_view> find_field(std::string_view message, uint32_t number) {
  std::optional<std::string_view> found;
  for (Fields field(message); field.next();) {
    if (field.number() == number) found = field.bytes();
  }
  return found;
}

}  // namespace foothill
