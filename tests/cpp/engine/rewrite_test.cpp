// Each rewrite, in the text form: what it leaves, and that the result still means the same.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "compare.h"
#include "compiler/pipeline.h"
#include "ir/interpreter.h"
#include "ir/text.h"
#include "nn/activation.h"
#include "nn/control_flow.h"
#include "nn/conv.h"
#include "passes/fold_constants.h"
#include "passes/rules.h"

namespace foothill::testing {
namespace {

using ir::Op;
using ir::Program;
using ir::Value;
using ::testing::HasSubstr;

Program parse(std::string_view body) {
  return ir::parse_program("program {\n" + std::string(body) + "\n}");
}

Program simplified(const Program& program) {
  return passes::rewrite(
      program, {passes::simplify_views, passes::simplify_algebra, passes::sink_transposes});
}

// The primitives that do something, in order.
std::string work_of(const Program& program) {
  std::vector<std::string> names;
  for (ir::NodeId id = 0; id < program.size(); ++id) {
    if (program[id].op == Op::kInput || program[id].op == Op::kConstant) continue;
    if (!passes::literal_of(program, id)) names.emplace_back(to_string(program[id].op));
  }
  return join(names, " ");
}

// Starts each input with the values that break careless algebra.
Tensors awkward_inputs(const Program& program) {
  Tensors inputs = whole_number_inputs(program, Ints(program.symbols.size(), 5));
  for (const Tensor& input : inputs) {
    const std::vector<Scalar> special{
        -0.0, 0.0, NAN, Scalar::lowest(input.dtype()), Scalar::highest(input.dtype()), 1e-40, 0.1};
    for (int64_t i = 0; i < std::min(input.size(), std::ssize(special)); ++i) {
      input.set(i, special[i]);
    }
  }
  return inputs;
}

void expect_same_results(const Program& before, const Program& after, const Tensors& inputs) {
  const Tensors expected = interpret(before, inputs);
  const Tensors actual = interpret(after, inputs);
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_TRUE(same_values(actual[i], expected[i])) << to_string(after);
  }
  EXPECT_TRUE(matches_interpreter(before, {inputs}));
}

void expect_work(const std::string& body, std::string_view work) {
  const Program program = parse(body);
  const Program result = simplified(program);
  EXPECT_EQ(work_of(result), work) << body;
  expect_same_results(program, result, awkward_inputs(program));
}

// %y is `operation`, which may use the input %x and the constant %c.
std::string with_number(std::string_view type, std::string_view operation,
                        std::string_view number) {
  return format(R"(%x = {}[9] input
                   %s = {}[] constant value=[{}]
                   %c = {}[9] view %s
                   %y = {}[9] {}
                   return %y)",
                type, type, number, type, type, operation);
}

std::string two_casts(std::string_view from, std::string_view through, std::string_view to) {
  return format("%x = {}[9] input  %a = {}[9] cast %x  %b = {}[9] cast %a  return %b", from,
                through, to);
}

TEST(Rewrite, FoldsSmallConstants) {
  expect_work(R"(%x = f32[2] input
                 %a = f32[2] constant value=[1,2]
                 %b = f32[2] mul %a %a
                 %c = f32[2] sub %b %a
                 %y = f32[2] add %x %c
                 return %y)",
              "add");
}

TEST(Rewrite, FoldsLargeConstantsButNotTheirBroadcasts) {
  const Program program = parse(R"(%x = i64[40,300] input
                                   %a = i64[300] iota exprs=[3*i0]
                                   %b = i64[300] mul %a %a
                                   %c = i64[40,300] view %b exprs=[i1]
                                   %y = i64[40,300] add %x %c
                                   return %y)");
  const Program folded =
      passes::fold_constants(program, [](const Program& work) { return interpret(work, {}); });
  EXPECT_EQ(work_of(folded), "view add");
  expect_same_results(program, folded, awkward_inputs(program));
}

TEST(Rewrite, MergesCommonSubexpressionsAndDropsDeadCode) {
  expect_work(R"(%x = f32[9] input
                 %unused = f32[9] input
                 %a = f32[9] abs %x
                 %dead = f32[9] sqrt %unused
                 %b = f32[9] abs %x
                 %y = f32[9] sub %a %b
                 return %y)",
              "abs sub");
}

TEST(Rewrite, KeepsWhatOnlyACheckNeeds) {
  const Program program = parse(R"(symbol n in [-9,9]
                                   %x = i64[1] input
                                   %a = i64[1] neg %x
                                   %r = i64[1] read_sizes %a exprs=[n]
                                   check min(max(n,0),1) else "it is positive" "negate it"
                                   return %x)");
  const Executable compiled = compile_program(program, {});
  EXPECT_EQ(compiled.run(Tensors{Tensor::from_ints({-3})})[0].to_ints(), Ints{-3});
  EXPECT_THAT(error_from([&] { compiled.run(Tensors{Tensor::from_ints({3})}); }),
              HasSubstr("it is positive"));
}

TEST(Algebra, DropsNeutralOperands) {
  for (const char* type : {"f32", "f16", "i32"}) {
    for (const char* operation : {"mul %x %c", "mul %c %x", "div %x %c", "pow %x %c"}) {
      expect_work(with_number(type, operation, "1"), "");
    }
    expect_work(with_number(type, "add %x %c", "-0"), "");
    expect_work(with_number(type, "add %c %x", "-0"), "");
    expect_work(with_number(type, "sub %x %c", "0"), "");
  }
}

TEST(Algebra, MakesDivisionsAndPowersCheaper) {
  expect_work(with_number("f32", "div %x %c", "-8"), "mul");
  expect_work(with_number("f32", "pow %x %c", "2"), "mul");
  expect_work(with_number("i32", "pow %x %c", "3"), "mul mul");
  expect_work(with_number("f32", "pow %x %c", "-1"), "div");
}

TEST(Algebra, DropsRepeatsAndKnownChoices) {
  for (const char* op : {"max", "min", "and", "or"}) {
    expect_work(format("%x = i32[9] input  %y = i32[9] {} %x %x  return %y", op), "");
  }
  for (const char* op : {"neg", "not"}) {
    expect_work(
        format("%x = i32[9] input  %a = i32[9] {} %x  %b = i32[9] {} %a  return %b", op, op), "");
  }
  expect_work(R"(%x = f32[9] input
                 %p = bool[9] input
                 %no = bool[9] constant value=[0,0,0,0,0,0,0,0,0]
                 %a = f32[9] neg %x
                 %b = f32[9] select %no %a %x
                 %c = f32[9] select %p %b %x
                 return %c)",
              "");
}

TEST(Algebra, SkipsOnlyCastsThatLoseNothing) {
  expect_work(two_casts("f16", "f32", "f16"), "");
  expect_work(two_casts("u8", "i32", "f32"), "cast");
  expect_work(two_casts("bool", "f32", "i64"), "cast");
  expect_work(two_casts("f32", "f16", "f32"), "cast cast");
  expect_work(two_casts("f16", "bf16", "f32"), "cast cast");
  expect_work(two_casts("i8", "u32", "i64"), "cast cast");
  expect_work(two_casts("i32", "f32", "i32"), "cast cast");
  expect_work(two_casts("f32", "i64", "f32"), "cast cast");
}

TEST(Algebra, LeavesWhatWouldChangeAResult) {
  expect_work(with_number("f32", "add %x %c", "0"), "add");
  expect_work(with_number("f32", "sub %x %c", "-0"), "sub");
  expect_work(with_number("f32", "sub %c %x", "0"), "sub");
  expect_work(with_number("f32", "mul %x %c", "0"), "mul");
  expect_work(with_number("f32", "sub %x %x", "0"), "sub");
  expect_work(with_number("f32", "div %x %x", "0"), "div");
  expect_work(with_number("f32", "div %x %c", "3"), "div");
  expect_work(with_number("f32", "div %c %x", "1"), "div");
  expect_work(with_number("i32", "div %x %c", "2"), "div");
  expect_work(with_number("i32", "pow %x %c", "-1"), "pow");
  expect_work(with_number("f16", "pow %x %c", "3"), "pow");
  expect_work(with_number("f16", "pow %x %c", "0.5"), "pow");
  // 2^-20, whose inverse is too large for the type.
  expect_work(with_number("f16", "div %x %c", "9.5367431640625e-07"), "div");
}

TEST(Views, Merge) {
  const std::string turned = "symbol n  %x = f32[n,6] input  %t = f32[6,n] view %x exprs=[i1,i0] ";
  expect_work(turned + "%y = f32[n,6] view %t exprs=[i1,i0]  return %y", "");
  expect_work(turned + "%y = f32[3,n] view %t exprs=[2*i0+1,i1]  return %y", "view");
  expect_work(turned + "%y = f32[6,1,n] reshape %t  return %y", "view");
  expect_work(turned + "%y = f32[6*n] reshape %t  return %y", "view reshape");
  expect_work("%x = f32[4,6] input  %a = f32[24] reshape %x  %b = f32[4,6] reshape %a  return %b",
              "");
  expect_work("%x = f32[1,9] input  %y = f32[9,1] view %x exprs=[0,i0]  return %y", "reshape");
}

TEST(Views, APadThatStaysInsideIsAView) {
  const std::string start = "%x = f32[9] input  %z = f32[] constant value=[7] ";
  expect_work(start + "%y = f32[4] pad %x %z exprs=[i0+5]  return %y", "view");
  expect_work(start + "%y = f32[4] pad %x %z exprs=[i0+6]  return %y", "pad");
  expect_work(start + "%y = f32[4] pad %x %z exprs=[i0-1]  return %y", "pad");
}

TEST(Layout, TransposesCancelBetweenConvolutions) {
  ir::Builder builder;
  const auto conv = [&](Value x, uint32_t seed) {
    const Value weights = builder.constant(whole_numbers(DType::kF32, {8, 8, 3, 3}, seed));
    return nn::conv(x, weights, builder.constant(whole_numbers(DType::kF32, {8}, seed)),
                    {.pads = {1, 1, 1, 1}});
  };
  const Value first = conv(builder.input({DType::kF32, {2, 8, 5, 6}}), 1);
  const Program program = builder.finish({conv(nn::relu(conv(nn::relu(first), 2)) + first, 3)});
  const Program result = simplified(program);
  for (const ir::Node& node : result.nodes) {
    if (!is_elementwise(node.op)) continue;
    EXPECT_TRUE(node.type.shape.back() == 8) << to_string(result);
  }
  expect_same_results(program, result, whole_number_inputs(program));
}

TEST(SplitReductions, OnlyWhereThereAreFewResultsAndManyTerms) {
  const auto expect_split = [](std::string_view body, std::string_view work) {
    const Program program = parse(body);
    const Program result = passes::rewrite(program, {passes::split_reductions});
    EXPECT_EQ(work_of(result), work) << body;
    expect_same_results(program, result, whole_number_inputs(program, {9001}));
  };
  expect_split("%x = f32[40960] input  %y = f32[] reduce_sum %x ints=[0]  return %y",
               "reshape reduce_sum reduce_sum");
  expect_split("symbol n  %x = i8[n] input  %y = i8[] reduce_min %x ints=[0]  return %y",
               "pad reduce_min reduce_min");
  expect_split("%x = f32[900] input  %y = f32[] reduce_sum %x ints=[0]  return %y", "reduce_sum");
  expect_split("symbol n  %x = f32[n,4] input  %y = f32[n] reduce_sum %x ints=[1]  return %y",
               "reduce_sum");
}

TEST(TextForm, MistakesAreRefused) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"%y = f32[4] neg %z", "%z to be defined"},
      {"%y = f32[4] frobnicate %x", "line 3"},
      {"%y = f33[4] neg %x", "an element type"},
      {"%y = f32[n] neg %x", "n to be a symbol"},
      {"%y = f32[4] view %x exprs=[i1]", "i1 to be a symbol or a coordinate"},
      {"%y = f32[4] view %x exprs=[half(i0)]", "a known function"},
      {"%y = f32[4] constant value=[1,2]", "a whole tensor"},
      {"%y = f32[4] add %x", "wrong number of operands"},
      {"%y = f32[5] neg %x", "differing types"},
      {"%y = f32[4] not %x", "does not take this element type"},
      {"%y = f32[4] less %x %x", "wrong result type"},
      {"%y = f32[5] reshape %x", "changes the number of elements"},
      {"%y = f32[4] view %x", "an index for each axis"},
      {"%y = f32[] reduce_sum %x ints=[1]", "increasing axes"},
      {"%y = f32[9] concat %x %x ints=[0]", "as long as its parts"},
      {"%y = f32[4] matmul %x %x", "matrices of one rank"},
      {"%y = f64[4] bitcast %x", "element size"},
      {"%y = f32[4] result %x ints=[0]", "misuses a call"},
      {"%y = f32[] call %x routine=\"none\" results=[]", "names no routine"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT(error_from([&] { parse("%x = f32[4] input\n" + mistake.first + " return %y"); }),
                HasSubstr(mistake.second));
  }
  EXPECT_THAT(error_from([] { parse("symbol n  %y = i64[n] iota exprs=[i0]  return %y"); }),
              HasSubstr("bound before"));
}

TEST(TextForm, RegionsParseBack) {
  ir::Builder builder;
  const Value x = builder.input({DType::kF32, {builder.new_symbol("n")}});
  builder.set_origin(builder.add_origin(R"(node "a\b" (If))"));
  const Program program = builder.finish(nn::conditional(
      reduce_sum(x, {0}) > 0, {x},
      [](ir::Builder&, const ir::Values& in) { return ir::Values{in[0] * 2}; },
      [](ir::Builder&, const ir::Values& in) {
        return ir::Values{ir::concat({in[0], in[0]}, 0)};
      }));
  const std::string text = to_string(program, true);
  ASSERT_THAT(text, HasSubstr("region="));
  const Program parsed = ir::parse_program(text);
  EXPECT_EQ(to_string(parsed, true), text);
  for (const int fill : {-1, 1}) {
    expect_same_results(program, parsed, {Tensor::full(DType::kF32, {3}, fill)});
  }
}

}  // namespace
}  // namespace foothill::testing
