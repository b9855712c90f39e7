// The memory that ACL has handed out, which it knows the bounds of.
#pragma once

#include "api/acl/calls.h"
#include "support/tensor.h"

namespace foothill::api::acl {

// Lets the client free `memory` with aclrtFree.
void hand_out(const Locked& lock, Bytes memory, size_t size);

// A client's `size` bytes. If they start in memory that was handed out, they must end there too,
// and the result keeps that memory alive.
Bytes client_memory(const Locked& lock, const void* start, size_t size);

}  // namespace foothill::api::acl
