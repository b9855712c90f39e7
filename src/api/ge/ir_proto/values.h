// The attributes and tensor descriptions of ge_ir.proto.
#pragma once

#include <protozero/pbf_writer.hpp>
#include <string>
#include <string_view>

#include "api/ge/ir_proto/schema.h"

namespace foothill::api::ir_proto {

// The last string or message with this number, or else an empty one.
std::string_view field_of(std::string_view message, uint32_t number);

// Empty for the kinds that no operator takes: descriptions, graphs and lists of float lists.
ge::AttrValue read_attribute(std::string_view attr_def, int depth = 0);
ge::TensorDesc read_desc(std::string_view descriptor);

// Adds an entry to the map of attributes that has this number.
void write_attribute(protozero::pbf_writer& parent, uint32_t number, std::string_view name,
                     const ge::AttrValue& value, bool is_declared = false);
void write_desc(protozero::pbf_writer& descriptor, const ge::TensorDesc& desc);

}  // namespace foothill::api::ir_proto
