// Protocol Buffers' text format, read without a schema. A message remembers which of its fields
// have been asked for, so that one which nobody understood is reported and not ignored.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.h"

namespace foothill {

// A field: a nested message, or one value. Every error names the line.
class TextField {
 public:
  using Choices = std::initializer_list<std::string_view>;

  // The whole text, as a message with no name.
  static TextField parse(std::string_view text);
  // The same for a file. The caller adds its name to later errors.
  static TextField read(const std::string& path);

  const std::string& name() const { return name_; }
  int64_t line() const { return line_; }

  // T is int64_t, double, bool, or std::string for a string or an enumerator.
  template <typename T>
  T as() const;

  // A repeated field, and one that may come once. `find` gives null if it is absent.
  std::vector<const TextField*> all(std::string_view name) const;
  const TextField* find(std::string_view name) const;
  // An absent message reads as an empty one.
  const TextField& message(std::string_view name) const;

  template <typename T>
  std::vector<T> list(std::string_view name) const {
    std::vector<T> values;
    for (const TextField* const field : all(name)) values.push_back(field->as<T>());
    return values;
  }
  template <typename T>
  std::optional<T> optional(std::string_view name) const {
    const TextField* const field = find(name);
    return field == nullptr ? std::nullopt : std::optional(field->as<T>());
  }
  template <typename T>
  T required(std::string_view name) const {
    const TextField* const field = find(name);
    if (field == nullptr) fail_missing(name);
    return field->as<T>();
  }
  int64_t integer(std::string_view name, int64_t otherwise) const;
  double real(std::string_view name, double otherwise) const;
  bool flag(std::string_view name, bool otherwise) const;
  // The position of the enumerator among `choices`. It may also be written as `first` plus that.
  int64_t choice(std::string_view name, Choices choices, int64_t otherwise,
                 int64_t first = 0) const;

  // These cannot change a result.
  void ignore(Choices names) const;
  void ignore_all() const;
  // Fails on the first field, at any depth, that was neither asked for nor ignored.
  void refuse_unread() const;

  [[noreturn]] void fail_here(std::string cause, std::string fix,
                              ErrorKind kind = ErrorKind::kInvalid) const;

 private:
  friend class TextParser;

  [[noreturn]] void fail_missing(std::string_view name) const;
  [[noreturn]] void fail_not(std::string_view wanted) const;

  std::string name_;
  int64_t line_ = 1;
  bool is_message_ = true;
  std::string value_;
  std::vector<TextField> fields_;
  mutable bool was_read_ = false;
};

template <>
int64_t TextField::as() const;
template <>
double TextField::as() const;
template <>
bool TextField::as() const;
template <>
std::string TextField::as() const;

}  // namespace foothill
