#include "random_program.h"

#include <cstdlib>

#include "compare.h"
#include "ir/interpreter.h"
#include "ir/text.h"

namespace foothill::testing {
namespace {

uint32_t setting(const char* name, uint32_t otherwise) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::stoul(text) : otherwise;
}

class RandomPrograms : public ::testing::TestWithParam<int> {};

// FOOTHILL_TEST_FIRST and FOOTHILL_TEST_COUNT choose other programs, for a longer search.
TEST_P(RandomPrograms, CompiledCodeMatchesTheInterpreter) {
  const uint32_t first = setting("FOOTHILL_TEST_FIRST", 0);
  for (uint32_t seed = first; seed < first + setting("FOOTHILL_TEST_COUNT", 400); ++seed) {
    SCOPED_TRACE(format("program {}", seed));
    const CompileOptions options{.threads = seed % 2 == 0 ? 1 : 3, .vector_bits = GetParam()};
    EXPECT_NO_THROW({
      const RandomProgram sample = random_program(seed);
      EXPECT_TRUE(matches_interpreter(sample.program, sample.input_sets, options));
    });
  }
}

INSTANTIATE_TEST_SUITE_P(VectorBits, RandomPrograms, ::testing::Values(512, 256, 128));

TEST(TextForm, RandomProgramsParseBackToTheSameTextAndResults) {
  for (uint32_t seed = 0; seed < 150; ++seed) {
    const RandomProgram sample = random_program(seed);
    const std::string text = to_string(sample.program, true);
    const ir::Program parsed = ir::parse_program(text);
    ASSERT_EQ(to_string(parsed, true), text);
    const Tensors expected = interpret(sample.program, sample.input_sets[0]);
    const Tensors actual = interpret(parsed, sample.input_sets[0]);
    for (size_t i = 0; i < expected.size(); ++i) {
      ASSERT_TRUE(same_values(actual[i], expected[i])) << text;
    }
  }
}

}  // namespace
}  // namespace foothill::testing
