// Strings that cross the library's boundary. No std::string does, so a client may be compiled for
// either of libstdc++'s string ABIs.
#pragma once

#include <cstddef>
#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>

namespace ge {

using char_t = char;

// An immutable string. Copies are cheap.
class AscendString {
 public:
  AscendString() = default;
  AscendString(const char* text);  // Null is the empty string.
  AscendString(const char* text, size_t length);

  const char* GetString() const { return text_ ? text_.get() : ""; }  // Never null.
  size_t GetLength() const { return text_ ? length_ : 0; }
  size_t Find(const AscendString& part) const;  // std::string::npos if it is absent.
  size_t Hash() const;

  bool operator==(const AscendString& other) const { return Compare(other) == 0; }
  bool operator!=(const AscendString& other) const { return Compare(other) != 0; }
  bool operator<(const AscendString& other) const { return Compare(other) < 0; }
  bool operator>(const AscendString& other) const { return Compare(other) > 0; }
  bool operator<=(const AscendString& other) const { return Compare(other) <= 0; }
  bool operator>=(const AscendString& other) const { return Compare(other) >= 0; }

 private:
  int Compare(const AscendString& other) const;

  std::shared_ptr<const char> text_;
  size_t length_ = 0;
};

// A parameter that takes a C string, a std::string or an AscendString. It owns nothing.
class StringRef {
 public:
  // A template, so that the index 0 is never taken for a null string.
  template <typename Char,
            typename = typename std::enable_if<std::is_same<Char, char>::value>::type>
  StringRef(const Char* text)
      : data_(text == nullptr ? "" : text), size_(text == nullptr ? 0 : std::strlen(text)) {}
  StringRef(const std::string& text) : data_(text.data()), size_(text.size()) {}
  StringRef(const AscendString& text) : data_(text.GetString()), size_(text.GetLength()) {}

  const char* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  const char* data_;
  size_t size_;
};

namespace detail {

inline std::string ToStd(StringRef text) { return {text.data(), text.size()}; }
inline AscendString ToAscend(StringRef text) { return {text.data(), text.size()}; }

// The library's own way into a handle.
struct Access;

}  // namespace detail
}  // namespace ge

namespace std {

template <>
struct hash<ge::AscendString> {
  size_t operator()(const ge::AscendString& text) const { return text.Hash(); }
};

}  // namespace std
