#include "api/ge/boundary.h"

namespace ge {

using foothill::api::status_of;
using foothill::api::view;

AscendString::AscendString(const char* text) : AscendString(text, StringRef(text).size()) {}

AscendString::AscendString(const char* text, size_t length) {
  if (text == nullptr || length == 0) return;
  status_of([&] {
    const auto owner = std::make_shared<const std::string>(text, length);
    text_ = {owner, owner->c_str()};
    length_ = length;
  });
}

size_t AscendString::Find(const AscendString& part) const { return view(*this).find(view(part)); }

size_t AscendString::Hash() const { return std::hash<std::string_view>()(view(*this)); }

int AscendString::Compare(const AscendString& other) const {
  return view(*this).compare(view(other));
}

}  // namespace ge
