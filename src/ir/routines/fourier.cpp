// The discrete Fourier transform.
#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <type_traits>

#include "ir/routine.h"
#include "ir/routines/fourier_plan.h"

namespace foothill::ir {
namespace {

constexpr int64_t kVectorBytes = 64;
// Longer plans are not kept, and longer signals are not put in lanes: both take too much memory.
constexpr int64_t kLongestShort = int64_t{1} << 16;

template <typename T>
struct Tables {
  int64_t length;
  bool is_real;
  FourierPlan<T> plan;
  std::vector<Point<T>> half_turn;  // For a real signal.
};

// Making a plan costs more than using it, so each thread keeps its last few short ones.
template <typename T>
std::shared_ptr<const Tables<T>> tables_for(int64_t length, bool is_real) {
  constexpr size_t kMostKept = 4;
  thread_local std::vector<std::shared_ptr<const Tables<T>>> kept;
  for (const auto& tables : kept) {
    if (tables->length == length && tables->is_real == is_real) return tables;
  }
  auto tables = std::make_shared<Tables<T>>(Tables<T>{length, is_real, FourierPlan<T>(length), {}});
  for (int64_t k = 0; is_real && k <= length; ++k) {
    tables->half_turn.push_back(root_of_unity<T>(k, 2 * length).times_minus_i());
  }
  if (length > kLongestShort) return tables;
  if (kept.size() == kMostKept) kept.erase(kept.begin());
  return kept.emplace_back(std::move(tables));
}

// The operand is x[..., 2], and the parameters are the axis, "inverse" and "real". The inverse
// divides by the length. A real signal of 2n samples is given or returned as n pairs, and its
// spectrum has n + 1 frequencies.
template <typename T>
class Fourier {
 public:
  explicit Fourier(const RoutineArguments& arguments)
      : x_(arguments.operands[0]),
        axis_(arguments.parameters[0]),
        is_inverse_(arguments.parameters[1] != 0),
        is_real_(arguments.parameters[2] != 0),
        given_(x_.shape()[axis_]),
        length_(is_real_ && is_inverse_ ? given_ - 1 : given_),
        returned_(is_real_ && !is_inverse_ ? length_ + 1 : length_),
        step_(element_count(std::span(x_.shape()).subspan(axis_ + 1)) / 2) {
    Ints shape = x_.shape();
    shape[axis_] = returned_;
    result_ = Tensor(x_.dtype(), shape);
  }

  Tensor run(const Workers& workers) {
    if (x_.size() == 0) return result_;
    tables_ = tables_for<T>(length_, is_real_);
    const int64_t signals = x_.size() / 2 / given_;
    const int64_t cost = length_ * std::bit_width<uint64_t>(length_);
    if (signals < kLanes / 4 || length_ > kLongestShort) {
      workers.for_ranges(signals, cost,
                         [this](int64_t begin, int64_t end) { transform<T>(begin, end); });
      return result_;
    }
    workers.for_ranges((signals + kLanes - 1) / kLanes, cost * kLanes,
                       [&](int64_t begin, int64_t end) {
                         transform<Vector>(begin * kLanes, std::min(end * kLanes, signals));
                       });
    return result_;
  }

 private:
  static constexpr int64_t kLanes = kVectorBytes / sizeof(T);
  using Vector [[gnu::vector_size(kVectorBytes)]] = T;

  template <typename Part>
  void transform(int64_t begin, int64_t end) const {
    constexpr int64_t kWidth = sizeof(Part) / sizeof(T);
    const int64_t size = tables_->plan.size() + 1;
    const Bytes scratch = allocate_bytes(2 * size * sizeof(Point<Part>));
    auto* points = reinterpret_cast<Point<Part>*>(scratch.get());
    Point<Part>* spare = points + size;
    for (int64_t first = begin; first < end; first += kWidth) {
      const int64_t lanes = std::min(kWidth, end - first);
      if (lanes < kWidth) std::fill_n(points, given_, Point<Part>{});
      load<kWidth>(first, lanes, reinterpret_cast<T*>(points));
      if (is_real_ && is_inverse_) {
        points[0].imag = points[length_].imag = Part{};
        untangle(points, spare);
      }
      tables_->plan.transform(points, spare);
      if (is_real_ && !is_inverse_) {
        points[length_] = points[0];
        untangle(points, spare);
      }
      store<kWidth>(first, lanes, reinterpret_cast<const T*>(points));
    }
  }

  // Between the spectrum of a real signal, and that of its pairs taken as complex numbers. It
  // doubles the result.
  template <typename Part>
  void untangle(Point<Part>*& points, Point<Part>*& spare) const {
    on_lanes<Part>([from = points, to = spare, n = length_, turn = tables_->half_turn.data()] {
      for (int64_t k = 0; k <= n; ++k) {
        const Point<Part> mirrored = from[n - k].conjugate();
        to[k] = (from[k] + mirrored) + (from[k] - mirrored) * turn[k];
      }
    });
    std::swap(points, spare);
  }

  // Calls `move(place in the tensor, place in the points)` for each real part. It finishes with a
  // cache line of one signal before the next, since theirs may compete for the same place.
  template <int64_t kWidth, typename Move>
  void for_each_point(int64_t first, int64_t lanes, int64_t count, Move move) const {
    constexpr int64_t kRun = 8;
    const int64_t step = step_;
    std::array<int64_t, kWidth> starts;
    for (int64_t lane = 0; lane < lanes; ++lane) {
      starts[lane] = (first + lane) / step * count * step + (first + lane) % step;
    }
    const auto move_run = [&](int64_t k, auto size) {
      for (int64_t lane = 0; lane < lanes; ++lane) {
        for (int64_t i = 0; i < size; ++i) {
          move(2 * (starts[lane] + (k + i) * step), 2 * (k + i) * kWidth + lane);
        }
      }
    };
    int64_t k = 0;
    for (; k + kRun <= count; k += kRun) move_run(k, std::integral_constant<int64_t, kRun>());
    move_run(k, count - k);
  }

  // An inverse is a forward transform between two conjugations.
  template <int64_t kWidth>
  void load(int64_t first, int64_t lanes, T* points) const {
    const T* const from = x_.elements<T>().data();
    const T sign = is_inverse_ ? -1 : 1;
    for_each_point<kWidth>(first, lanes, given_, [=](int64_t element, int64_t point) {
      points[point] = from[element];
      points[point + kWidth] = from[element + 1] * sign;
    });
  }

  template <int64_t kWidth>
  void store(int64_t first, int64_t lanes, const T* points) const {
    T* const to = result_.elements<T>().data();
    const T scale = 1 / static_cast<T>((is_inverse_ ? length_ : 1) * (is_real_ ? 2 : 1));
    const T signed_scale = is_inverse_ ? -scale : scale;
    for_each_point<kWidth>(first, lanes, returned_, [=](int64_t element, int64_t point) {
      to[element] = points[point] * scale;
      to[element + 1] = points[point + kWidth] * signed_scale;
    });
  }

  const Tensor& x_;
  int64_t axis_;
  bool is_inverse_;
  bool is_real_;
  // Numbers of points: in the operand, in the transform, and in the result.
  int64_t given_;
  int64_t length_;
  int64_t returned_;
  int64_t step_;
  Tensor result_;
  std::shared_ptr<const Tables<T>> tables_;
};

const Routine kFourier("fourier", [](const RoutineArguments& arguments) {
  const bool is_double = arguments.operands[0].dtype() == DType::kF64;
  return Tensors{is_double ? Fourier<double>(arguments).run(arguments.workers)
                           : Fourier<float>(arguments).run(arguments.workers)};
});

}  // namespace
}  // namespace foothill::ir
