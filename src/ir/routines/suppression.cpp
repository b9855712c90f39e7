// Non-maximum suppression.
#include <algorithm>

#include "ir/routine.h"
#include "ir/routines/elements.h"

namespace foothill::ir {
namespace {

struct Box {
  float top, left, bottom, right;

  float area() const { return (bottom - top) * (right - left); }
};

// `corners` are any two opposite ones.
Box box_at(const float* corners) {
  const auto [top, bottom] = std::minmax(corners[0], corners[2]);
  const auto [left, right] = std::minmax(corners[1], corners[3]);
  return {top, left, bottom, right};
}

bool overlap_exceeds(const Box& a, const Box& b, float threshold) {
  const Box common{std::max(a.top, b.top), std::max(a.left, b.left), std::min(a.bottom, b.bottom),
                   std::min(a.right, b.right)};
  if (common.bottom <= common.top || common.right <= common.left) return false;
  return common.area() / (a.area() + b.area() - common.area()) > threshold;
}

// (boxes[batch, n, 4], scores[batch, classes, n], eligible[batch, classes, n], most per class,
// overlap threshold), in float32. Gives a row of (batch, class, box) for each box that is kept.
Tensors suppress(const RoutineArguments& arguments) {
  const Ints& shape = arguments.operands[1].shape();
  const int64_t count = shape[2];
  const int64_t most = arguments.operands[3].at(0).as_int();
  const float threshold = arguments.operands[4].elements<float>()[0];
  if (!(threshold >= 0 && threshold <= 1)) {
    fail(format("the overlap threshold is {}", threshold), "use a fraction from 0 to 1");
  }

  Ints selected;
  Ints candidates;
  std::vector<Box> kept;
  for (int64_t row = 0; row * count < arguments.operands[1].size(); ++row) {
    const int64_t batch = row / shape[1];
    const float* boxes = arguments.operands[0].elements<float>().data() + batch * count * 4;
    const float* scores = arguments.operands[1].elements<float>().data() + row * count;
    const bool* eligible = arguments.operands[2].elements<bool>().data() + row * count;
    candidates.clear();
    for (int64_t i = 0; i < count; ++i) {
      if (eligible[i]) candidates.push_back(i);
    }
    // A heap, because the limit usually ends the search early.
    const auto is_worse = [&](int64_t a, int64_t b) {
      return scores[a] < scores[b] || (scores[a] == scores[b] && a > b);
    };
    std::make_heap(candidates.begin(), candidates.end(), is_worse);
    kept.clear();
    for (; !candidates.empty() && std::ssize(kept) < most; candidates.pop_back()) {
      std::pop_heap(candidates.begin(), candidates.end(), is_worse);
      const Box box = box_at(boxes + candidates.back() * 4);
      const auto hides = [&](const Box& better) { return overlap_exceeds(box, better, threshold); };
      if (std::ranges::any_of(kept, hides)) continue;
      kept.push_back(box);
      selected.insert(selected.end(), {batch, row % shape[1], candidates.back()});
    }
  }
  return {index_tensor({std::ssize(selected) / 3, 3}, selected)};
}

const Routine kSuppress("non_max_suppression", suppress);

}  // namespace
}  // namespace foothill::ir
