#include "api/acl/memory.h"

#include <sys/sysinfo.h>

#include <cstring>
#include <fstream>
#include <map>

#include "acl/ops/acl_dvpp.h"
#include "api/acl/context.h"

namespace foothill::api::acl {
namespace {

struct Block {
  Bytes memory;
  size_t size;
};

// By address, under the lock.
auto& blocks = *new std::map<uintptr_t, Block>;

uintptr_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

void allocate(void** result, size_t size) {
  *not_null(result, "the place for the address") = nullptr;
  if (size > size_t{1} << 47) {
    fail_with(ACL_ERROR_BAD_ALLOC, format("no computer has {} bytes", size), "check the size");
  }
  // Clients may count on the padding that the device's allocator adds.
  constexpr size_t kUnit = 32;
  const size_t padded = (size + kUnit - 1) / kUnit * kUnit + kUnit;
  const Bytes memory = allocate_bytes(padded);
  hand_out(Locked(), memory, padded);
  *result = memory.get();
}

void release(void* pointer) {
  std::map<uintptr_t, Block>::node_type block;  // Outlives the lock.
  const Locked lock;
  block = blocks.extract(address_of(pointer));
  if (!block.empty()) return;
  fail(format("the address {} was freed already, or ACL did not allocate it", pointer),
       "free each address from aclrtMalloc or aclrtMallocHost once");
}

void check_room(size_t count, size_t room) {
  if (count <= room) return;
  fail(format("{} bytes do not fit in a destination of {}", count, room),
       "make the destination larger");
}

// From the start of the first row to the end of the last.
size_t extent(size_t pitch, size_t width, size_t height) {
  if (width == 0 || height == 0) return 0;
  size_t size = 0;
  if (width > pitch || __builtin_mul_overflow(pitch, height, &size)) {
    fail(format("{} rows of {} bytes cannot lie {} bytes apart", height, width, pitch),
         "pass a pitch of at least the width");
  }
  return size - pitch + width;
}

// These check their arguments, and return the work to do.

auto copy_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
               size_t height, aclrtMemcpyKind kind) {
  check_index(kind, ACL_MEMCPY_DEVICE_TO_DEVICE + 1, "kinds of copy");
  const Locked lock;
  return [=, target = client_memory(lock, to, extent(to_pitch, width, height)),
          source = client_memory(lock, from, extent(from_pitch, width, height))] {
    for (size_t row = 0; row < height && width > 0; ++row) {
      std::memmove(target.get() + row * to_pitch, source.get() + row * from_pitch, width);
    }
  };
}

auto copy(void* to, size_t room, const void* from, size_t count, aclrtMemcpyKind kind) {
  check_room(count, room);
  return copy_rows(to, count, from, count, count, 1, kind);
}

auto fill(void* to, size_t room, int32_t value, size_t count) {
  check_room(count, room);
  return [=, target = client_memory(Locked(), to, count)] {
    if (count > 0) std::memset(target.get(), value, count);
  };
}

// Unlike sysinfo's free memory, this counts what the system would take back from its file cache.
size_t available_memory() {
  std::ifstream lines("/proc/meminfo");
  for (std::string word; lines >> word;) {
    if (size_t kibibytes = 0; word == "MemAvailable:" && lines >> kibibytes) return kibibytes << 10;
  }
  fail_with(ACL_ERROR_FAILURE, "/proc/meminfo does not say what is available", "mount /proc");
}

}  // namespace

void hand_out(const Locked&, Bytes memory, size_t size) {
  const uintptr_t address = address_of(memory.get());
  blocks[address] = {std::move(memory), size};
}

Bytes client_memory(const Locked&, const void* start, size_t size) {
  auto* const bytes = static_cast<std::byte*>(const_cast<void*>(start));
  if (size == 0) return {Bytes(), bytes};
  not_null(start, "the address");
  auto after = blocks.upper_bound(address_of(start));
  if (after == blocks.begin()) return {Bytes(), bytes};
  const auto& [address, block] = *--after;
  const size_t offset = address_of(start) - address;
  if (offset >= block.size) return {Bytes(), bytes};
  if (size > block.size - offset) {
    fail(format("{} bytes from {} run past the end of that allocation", size, start),
         "allocate more memory");
  }
  return {block.memory, bytes};
}

}  // namespace foothill::api::acl

using namespace foothill::api::acl;

aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy) {
  return status([&] { allocate(devPtr, size); });
}

aclError aclrtMallocCached(void** devPtr, size_t size, aclrtMemMallocPolicy) {
  return status([&] { allocate(devPtr, size); });
}

aclError aclrtMallocHost(void** hostPtr, size_t size) {
  return status([&] { allocate(hostPtr, size); });
}

aclError acldvppMalloc(void** devPtr, size_t size) {
  return status([&] { allocate(devPtr, size); });
}

aclError aclrtFree(void* devPtr) {
  return status([&] { release(devPtr); });
}

aclError aclrtFreeHost(void* hostPtr) {
  return status([&] { release(hostPtr); });
}

aclError acldvppFree(void* devPtr) {
  return status([&] { release(devPtr); });
}

aclError aclrtMemFlush(void* devPtr, size_t size) {
  return status([&] { client_memory(Locked(), devPtr, size); });
}

aclError aclrtMemInvalidate(void* devPtr, size_t size) {
  return status([&] { client_memory(Locked(), devPtr, size); });
}

aclError aclrtGetMemInfo(aclrtMemAttr, size_t* free, size_t* total) {
  return status([&] {
    struct sysinfo system{};
    sysinfo(&system);
    *not_null(total, "total") = system.totalram * system.mem_unit;
    *not_null(free, "free") = available_memory();
  });
}

aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count,
                     aclrtMemcpyKind kind) {
  return status([&] { copy(dst, destMax, src, count, kind)(); });
}

aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count,
                          aclrtMemcpyKind kind, aclrtStream stream) {
  return status([&] { find_stream(stream)->enqueue(copy(dst, destMax, src, count, kind)); });
}

aclError aclrtMemcpy2d(void* dst, size_t dpitch, const void* src, size_t spitch, size_t width,
                       size_t height, aclrtMemcpyKind kind) {
  return status([&] { copy_rows(dst, dpitch, src, spitch, width, height, kind)(); });
}

aclError aclrtMemcpy2dAsync(void* dst, size_t dpitch, const void* src, size_t spitch, size_t width,
                            size_t height, aclrtMemcpyKind kind, aclrtStream stream) {
  return status([&] {
    find_stream(stream)->enqueue(copy_rows(dst, dpitch, src, spitch, width, height, kind));
  });
}

aclError aclrtMemset(void* devPtr, size_t maxCount, int32_t value, size_t count) {
  return status([&] { fill(devPtr, maxCount, value, count)(); });
}

aclError aclrtMemsetAsync(void* devPtr, size_t maxCount, int32_t value, size_t count,
                          aclrtStream stream) {
  return status([&] { find_stream(stream)->enqueue(fill(devPtr, maxCount, value, count)); });
}
