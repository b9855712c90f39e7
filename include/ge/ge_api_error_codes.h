// What the engine and its sessions return. GEGetErrorMsgV2 explains any failure.
#pragma once

#include "ge_error_codes.h"

namespace ge {

// Clients define macros with these two names.
#pragma push_macro("SUCCESS")
#pragma push_macro("FAILED")
#undef SUCCESS
#undef FAILED
constexpr Status SUCCESS = 0;
constexpr Status FAILED = 0xFFFFFFFF;
#pragma pop_macro("SUCCESS")
#pragma pop_macro("FAILED")

// These have a namespace of their own because clients may declare the same names.
namespace status {

constexpr Status kInvalidParameter = 1343225857;
constexpr Status kInternalError = 1343225860;
constexpr Status kNotInitialized = 1343229963;
constexpr Status kNoSuchGraph = 1343242242;
constexpr Status kGraphAlreadyAdded = 1343242243;

}  // namespace status
}  // namespace ge
