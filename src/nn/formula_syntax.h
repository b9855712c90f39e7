// The syntax of formulas over indices: see docs/formulas.md. Model files hold this text, so what a
// formula means never changes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace foothill::nn::formula {

inline constexpr std::string_view kEllipsis = "...";

struct Syntax {
  enum class Kind : uint8_t {
    kNumber,
    kName,       // An index, a tensor of rank 0 or the ellipsis.
    kElement,    // text[operands]
    kApply,      // A function or an operator.
    kIndex,      // Introduces the index `text`. Its operand, if any, is the extent.
    kReduction,  // The operands are indices, and then the body.
    kStatement,  // Likewise. It defines `text`.
  };

  Kind kind = Kind::kName;
  std::string text;
  std::vector<Syntax> operands;
  std::string_view source;  // Of a statement.
  int depth = 1;
};

// The statements, of which there is at least one. They point into `text`.
std::vector<Syntax> parse(std::string_view text);

}  // namespace foothill::nn::formula
