// The library is compiled for any CPU of its architecture. This gives a loop wider vectors.
#pragma once

namespace foothill::ir {

#if defined(__x86_64__)
namespace detail {

template <typename Body>
[[gnu::target("avx512f,avx512bw,avx512dq,avx512vl,bmi,bmi2,popcnt"), gnu::flatten]] void
with_avx512(const Body& body) {
  body();
}

template <typename Body>
[[gnu::target("avx2,bmi,bmi2,popcnt"), gnu::flatten]] void with_avx2(const Body& body) {
  body();
}

}  // namespace detail
#endif

// Calls `body`, which is compiled once for each vector width with all that it calls: keep it small.
// It should capture by value, so that its stores cannot change what it has captured.
template <typename Body>
void vectorized(const Body& body) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512vl")) return detail::with_avx512(body);
  if (__builtin_cpu_supports("avx2")) return detail::with_avx2(body);
#endif
  body();
}

}  // namespace foothill::ir
