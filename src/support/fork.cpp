#include "support/fork.h"

#include <pthread.h>

namespace foothill {
namespace {

// Writers go first, or busy readers would starve a fork. Such a lock does not nest, hence `depth`.
constexpr pthread_rwlock_t kOpenGate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
pthread_rwlock_t gate = kOpenGate;
thread_local int depth = 0;

[[maybe_unused]] const int kHandlers =
    pthread_atfork([] { pthread_rwlock_wrlock(&gate); }, [] { pthread_rwlock_unlock(&gate); },
                   [] { gate = kOpenGate; });

}  // namespace

ForkGuard::ForkGuard() {
  if (depth++ == 0) pthread_rwlock_rdlock(&gate);
}

ForkGuard::~ForkGuard() {
  if (--depth == 0) pthread_rwlock_unlock(&gate);
}

}  // namespace foothill
