#include "import/text_message.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "import/in_file.h"
#include "import/lfs.h"
#include "support/file.h"

namespace foothill {
namespace {

constexpr int kMaxDepth = 64;
constexpr size_t kMaxTextBytes = size_t{16} << 20;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

[[noreturn]] void fail_at(int64_t line, Problem problem, ErrorKind kind = ErrorKind::kInvalid) {
  throw Error(kind, std::move(problem), format("line {}", line));
}

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

bool is_in_word(char c) {
  return is_letter(c) || (c >= '0' && c <= '9') || c == '.' || c == '-' || c == '+';
}

template <typename T, typename... Base>
std::optional<T> whole_text_as(std::string_view text, Base... base) {
  T value{};
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value, base...);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

std::string_view without_plus(std::string_view text) {
  return text.substr(text.starts_with('+') ? 1 : 0);
}

}  // namespace

class TextParser {
 public:
  explicit TextParser(std::string_view text) : rest_(text) {}

  // Up to `close`, or to the end of the text if there is none.
  void read_fields(TextField& message, std::optional<char> close, int depth) {
    if (depth > kMaxDepth) {
      fail_at(line_, {format("messages are nested more than {} deep", kMaxDepth),
                      "close each { with a }"});
    }
    for (skip_space(); !rest_.empty(); skip_space()) {
      if (close && take(*close)) return;
      read_field(message, depth);
      if (!take(',')) take(';');
    }
    if (close) {
      message.fail_here(format("{} is never closed", message.name_), format("add its {}", *close));
    }
  }

 private:
  void read_field(TextField& message, int depth) {
    if (!is_letter(rest_[0])) fail_unexpected("the name of a field");
    TextField field;
    field.line_ = line_;
    field.name_ = read_word();
    const bool has_colon = take(':');
    if (!take('[')) {
      message.fields_.push_back(with_value(std::move(field), has_colon, depth));
      return;
    }
    if (take(']')) return;
    do {
      message.fields_.push_back(with_value(field, has_colon, depth));
    } while (take(','));
    if (!take(']')) fail_unexpected("a comma or ]");
  }

  TextField with_value(TextField field, bool has_colon, int depth) {
    for (const auto& [open, close] : {std::pair('{', '}'), std::pair('<', '>')}) {
      if (!take(open)) continue;
      read_fields(field, close, depth + 1);
      return field;
    }
    if (!has_colon) {
      field.fail_here(format("{} is followed by neither a colon nor {{", field.name_),
                      format("write {0}: value, or {0} {{ ... }}", field.name_));
    }
    field.is_message_ = false;
    if (at_string()) {
      while (at_string()) read_string(field.value_);
      return field;
    }
    field.value_ = read_word();
    if (field.value_.empty()) fail_unexpected(format("a value for {}", field.name_));
    // With its value left out, a field would take the next one's name for it.
    if (take(':') || take('{')) {
      field.fail_here(format("{} has no value", field.name_), "give it one, or remove it");
    }
    return field;
  }

  bool at_string() {
    skip_space();
    return rest_.starts_with('"') || rest_.starts_with('\'');
  }

  void read_string(std::string& value) {
    const char mark = rest_[0];
    rest_.remove_prefix(1);
    while (!rest_.starts_with(mark)) {
      if (rest_.empty() || rest_[0] == '\n' || rest_[0] == '\r') {
        fail_at(line_, {"a string is not closed", format("end it with {} on this line", mark)});
      }
      const char c = rest_[0];
      rest_.remove_prefix(1);
      value += c == '\\' && !rest_.empty() ? read_escape() : c;
    }
    rest_.remove_prefix(1);
  }

  char read_escape() {
    constexpr std::string_view kLetters = "abfnrtv";
    constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v";
    const bool is_hex = rest_[0] == 'x';
    const std::string_view digits = is_hex ? rest_.substr(1, 2) : rest_.substr(0, 3);
    unsigned code = 0;
    const auto [stop, error] =
        std::from_chars(digits.data(), digits.data() + digits.size(), code, is_hex ? 16 : 8);
    if (error == std::errc()) {
      rest_.remove_prefix(stop - rest_.data());
      return static_cast<char>(code);
    }
    const char c = rest_[0];
    rest_.remove_prefix(1);
    const size_t position = kLetters.find(c);
    return position == std::string_view::npos ? c : kMeanings[position];
  }

  std::string read_word() {
    std::string word(rest_.begin(), std::ranges::find_if_not(rest_, is_in_word));
    rest_.remove_prefix(word.size());
    return word;
  }

  bool take(char c) {
    skip_space();
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void skip_space() {
    for (bool in_comment = false; !rest_.empty(); rest_.remove_prefix(1)) {
      const char c = rest_[0];
      if (c == '\n' || c == '\r') {
        in_comment = false;
        if (!rest_.starts_with("\r\n")) ++line_;
      } else if (c == '#') {
        in_comment = true;
      } else if (!in_comment && c != ' ' && c != '\t' && c != '\f' && c != '\v') {
        return;
      }
    }
  }

  [[noreturn]] void fail_unexpected(std::string_view wanted) const {
    if (rest_.empty()) {
      fail_at(line_, {format("the text ends in place of {}", wanted), "complete the file"});
    }
    const auto byte = static_cast<uint8_t>(rest_[0]);
    if (byte < ' ' || byte > '~') {
      fail_at(line_, {format("there is the byte 0x{:02X} in place of {}", byte, wanted),
                      "save the file as UTF-8 text, with plain spaces, colons and quotes"});
    }
    fail_at(line_, {format("there is {} in place of {}", quote(rest_.substr(0, 1)), wanted),
                    "write name: value or name { ... }, and start comments with #"});
  }

  std::string_view rest_;
  int64_t line_ = 1;
};

TextField TextField::parse(std::string_view text) {
  refuse_lfs_pointer(text);
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  TextField root;
  TextParser(text).read_fields(root, std::nullopt, 0);
  return root;
}

TextField TextField::read(const std::string& path) {
  const InputFile file(path);
  if (file.size() > kMaxTextBytes) {
    fail(format("the text file {} has more than {} bytes", quote(path), kMaxTextBytes),
         "give the description here, not the weights");
  }
  const Buffer contents = file.read_all();
  const std::string_view text(reinterpret_cast<const char*>(contents.data.get()), contents.size);
  return in_file(path, [&] { return parse(text); });
}

template <>
int64_t TextField::as() const {
  const std::string_view text = without_plus(value_);
  const std::optional<int64_t> value = text.starts_with("0x")
                                           ? whole_text_as<int64_t>(text.substr(2), 16)
                                           : whole_text_as<int64_t>(text);
  if (!value) fail_not("a whole number");
  // No field is wider, and so sums and products of two stay inside 64 bits.
  if (*value < INT32_MIN || *value > INT32_MAX) fail_not("a number of 32 bits");
  return *value;
}

template <>
double TextField::as() const {
  std::string_view text = without_plus(value_);
  if ((text.ends_with('f') || text.ends_with('F')) && !text.ends_with("inf")) text.remove_suffix(1);
  const std::optional<double> value = whole_text_as<double>(text);
  if (!value) fail_not("a number");
  return *value;
}

template <>
bool TextField::as() const {
  for (const std::string_view yes : {"true", "True", "TRUE", "t", "1"}) {
    if (value_ == yes) return true;
  }
  for (const std::string_view no : {"false", "False", "FALSE", "f", "0"}) {
    if (value_ == no) return false;
  }
  fail_not("true or false");
}

template <>
std::string TextField::as() const {
  if (is_message_) fail_not("a name");
  return value_;
}

std::vector<const TextField*> TextField::all(std::string_view name) const {
  if (!is_message_) fail_not("a message in { }");
  std::vector<const TextField*> found;
  for (const TextField& field : fields_) {
    if (field.name_ != name) continue;
    field.was_read_ = true;
    found.push_back(&field);
  }
  return found;
}

const TextField* TextField::find(std::string_view name) const {
  const std::vector<const TextField*> found = all(name);
  for (size_t i = 1; i < found.size(); ++i) {
    if (!found[i]->is_message_ && found[i]->value_ == found[0]->value_) continue;
    found[i]->fail_here(format("{} was already given on line {}", name, found[0]->line_),
                        "keep one of the two");
  }
  return found.empty() ? nullptr : found[0];
}

const TextField& TextField::message(std::string_view name) const {
  static const TextField& empty = *new TextField;
  const TextField* const field = find(name);
  return field == nullptr ? empty : *field;
}

int64_t TextField::integer(std::string_view name, int64_t otherwise) const {
  return optional<int64_t>(name).value_or(otherwise);
}

double TextField::real(std::string_view name, double otherwise) const {
  return optional<double>(name).value_or(otherwise);
}

bool TextField::flag(std::string_view name, bool otherwise) const {
  return optional<bool>(name).value_or(otherwise);
}

int64_t TextField::choice(std::string_view name, Choices choices, int64_t otherwise,
                          int64_t first) const {
  const TextField* const field = find(name);
  if (field == nullptr) return otherwise;
  int64_t position = 0;
  for (const std::string_view choice : choices) {
    if (field->value_ == choice || field->value_ == format("{}", first + position)) return position;
    ++position;
  }
  field->fail_not(format("one of {}", join(choices)));
}

void TextField::ignore(Choices names) const {
  for (const std::string_view name : names) {
    for (const TextField* const field : all(name)) field->ignore_all();
  }
}

void TextField::ignore_all() const {
  was_read_ = true;
  for (const TextField& field : fields_) field.ignore_all();
}

void TextField::refuse_unread() const {
  for (const TextField& field : fields_) {
    if (!field.was_read_) {
      field.fail_here(format("the field {} is unknown or not supported here", field.name_),
                      "check its spelling and its place, or remove it", ErrorKind::kUnsupported);
    }
    field.refuse_unread();
  }
}

void TextField::fail_here(std::string cause, std::string fix, ErrorKind kind) const {
  fail_at(line_, {std::move(cause), std::move(fix)}, kind);
}

void TextField::fail_missing(std::string_view name) const {
  Problem problem{format("{} is missing", name), "add it"};
  // An absent message has no line of its own.
  if (name_.empty()) throw Error(ErrorKind::kInvalid, std::move(problem));
  fail_at(line_, std::move(problem));
}

void TextField::fail_not(std::string_view wanted) const {
  fail_here(format("{} is {}", name_, is_message_ ? "a message" : quote(value_)),
            format("make it {}", wanted));
}

}  // namespace foothill
