// Starting the engine, and running graphs in sessions.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "../exe_graph/runtime/tensor.h"
#include "../graph/graph.h"
#include "../graph/tensor.h"
#include "ge_allocator.h"
#include "ge_api_error_codes.h"
#include "ge_api_types.h"
#include "ge_graph_compile_summary.h"

namespace foothill {
namespace api {
class SessionState;
}  // namespace api
}  // namespace foothill

namespace ge {

// Is given a graph's id and what feeds its Save nodes, by name. Anything but SUCCESS fails the run.
using pCallBackFunc = uint32_t (*)(uint32_t graph_id, const std::map<std::string, Tensor>& saved);
namespace session {
using pCallBackFunc = uint32_t (*)(uint32_t graph_id, const std::map<AscendString, Tensor>& saved);
using Callback = std::function<uint32_t(uint32_t, const std::map<AscendString, Tensor>&)>;
}  // namespace session

// The options become the defaults of sessions. A second call succeeds and changes nothing.
Status GEInitialize(const std::map<AscendString, AscendString>& options);
template <typename = void>
Status GEInitialize(const std::map<std::string, std::string>& options) {
  return GEInitialize(detail::ToAscend(options));
}
// Ends every session. Graphs and tensors stay usable. A program need not call it.
Status GEFinalize();

// Why the calling thread's last failed call failed, and what to do. Reading clears the message.
AscendString GEGetErrorMsgV2();
// The calling thread's warnings. Reading clears them.
AscendString GEGetWarningMsgV2();
inline std::string GEGetErrorMsg() { return detail::ToStd(GEGetErrorMsgV2()); }
inline std::string GEGetWarningMsg() { return detail::ToStd(GEGetWarningMsgV2()); }

// A handle: copies are the same session. Any number of threads may use it at once, even to run one
// graph. A failed call leaves it as it was.
class Session {
 public:
  // Before GEInitialize, or with a bad option, this makes a session whose every call fails.
  explicit Session(const std::map<AscendString, AscendString>& options);
  template <typename = void>
  explicit Session(const std::map<std::string, std::string>& options)
      : Session(detail::ToAscend(options)) {}
  // There is no move, so that a handle is never left empty.
  Session(const Session&) = default;
  Session& operator=(const Session&) = default;

  // Checks the graph's structure. The session keeps the caller's graph, and sees changes to it up
  // to the first run or compilation.
  Status AddGraph(uint32_t graph_id, const Graph& graph);
  Status AddGraph(uint32_t graph_id, const Graph& graph,
                  const std::map<AscendString, AscendString>& options);
  template <typename = void>
  Status AddGraph(uint32_t graph_id, const Graph& graph,
                  const std::map<std::string, std::string>& options) {
    return AddGraph(graph_id, graph, detail::ToAscend(options));
  }
  // Takes the graph as it is now.
  Status AddGraphWithCopy(uint32_t graph_id, const Graph& graph);
  Status AddGraphWithCopy(uint32_t graph_id, const Graph& graph,
                          const std::map<AscendString, AscendString>& options);
  Status RemoveGraph(uint32_t graph_id);

  // Copies of the named Variables. With no names, of all that have a value, in order of name.
  Status GetVariables(const std::vector<AscendString>& names, std::vector<Tensor>& values);
  template <typename = void>
  Status GetVariables(const std::vector<std::string>& names, std::vector<Tensor>& values) {
    std::vector<AscendString> converted;
    converted.reserve(names.size());
    for (const std::string& name : names) converted.push_back(detail::ToAscend(name));
    return GetVariables(converted, values);
  }
  // The key is "Save". The callback runs at the end of a run, on its thread.
  Status RegisterCallBackFunc(StringRef key, const session::Callback& callback);
  template <typename = void>
  Status RegisterCallBackFunc(
      StringRef key,
      const std::function<uint32_t(uint32_t, const std::map<std::string, Tensor>&)>& callback) {
    if (!callback) return RegisterCallBackFunc(key, session::Callback());
    return RegisterCallBackFunc(
        key,
        [callback](uint32_t graph_id, const std::map<AscendString, Tensor>& saved) -> uint32_t {
          std::map<std::string, Tensor> converted;
          for (const auto& entry : saved) converted[detail::ToStd(entry.first)] = entry.second;
          return callback(graph_id, converted);
        });
  }

  // Compile now and not in the first run: for the declared inputs, or for the descriptions of
  // `inputs`, which need no data.
  Status CompileGraph(uint32_t graph_id);
  Status BuildGraph(uint32_t graph_id, const std::vector<Tensor>& inputs);
  template <typename = void>
  Status BuildGraph(uint32_t graph_id, const std::vector<InputTensorInfo>& inputs) {
    std::vector<Tensor> tensors;
    tensors.reserve(inputs.size());
    for (const InputTensorInfo& input : inputs) {
      tensors.emplace_back(
          TensorDesc(Shape(input.dims), FORMAT_ND, static_cast<DataType>(input.data_type)));
    }
    return BuildGraph(graph_id, tensors);
  }
  // True only if there is no such graph: a graph compiles again by itself when it has to.
  bool IsGraphNeedRebuild(uint32_t graph_id);
  // Compiles the graph. Null on failure.
  CompiledGraphSummaryPtr GetCompiledGraphSummary(uint32_t graph_id);

  // Takes a tensor for each Data node; its shape and type replace the declared ones. Inputs are
  // read in place. On success `outputs` is replaced by tensors that own their memory.
  Status RunGraph(uint32_t graph_id, const std::vector<Tensor>& inputs,
                  std::vector<Tensor>& outputs);

  // Returns at once. The runs take place in order on a thread of the session's, which then calls
  // `callback`, unless this call itself fails. The last handle to a session waits for them.
  Status RunGraphAsync(uint32_t graph_id, const std::vector<Tensor>& inputs,
                       RunAsyncCallback callback);

  // These put a run on an aclrtStream, which reads the inputs' memory and writes the outputs' when
  // its turn comes. `outputs` is empty or has a tensor for each output; one with no memory is given
  // some. Their shapes and types are set by the time the call returns.
  Status RunGraphWithStreamAsync(uint32_t graph_id, void* stream, const std::vector<Tensor>& inputs,
                                 std::vector<Tensor>& outputs);
  Status ExecuteGraphWithStreamAsync(uint32_t graph_id, void* stream,
                                     const std::vector<gert::Tensor>& inputs,
                                     std::vector<gert::Tensor>& outputs);
  // Compiles the graph, which can then run on any stream. Options that have an effect are refused:
  // they go to AddGraph.
  Status LoadGraph(uint32_t graph_id, const std::map<AscendString, AscendString>& options,
                   void* stream) const;
  // Where runs on that stream get the memory for outputs that have none.
  Status RegisterExternalAllocator(const void* stream, AllocatorPtr allocator) const;
  Status UnregisterExternalAllocator(const void* stream) const;

  // A graph needs none of the caller's memory, as its summary says, so these leave it unused.
  Status SetGraphConstMemoryBase(uint32_t graph_id, const void* /*memory*/, size_t /*size*/) {
    return CompileGraph(graph_id);
  }
  Status SetGraphFixedFeatureMemoryBase(uint32_t graph_id, const void* memory, size_t size) {
    return SetGraphConstMemoryBase(graph_id, memory, size);
  }
  Status UpdateGraphFeatureMemoryBase(uint32_t graph_id, const void* memory, size_t size) {
    return SetGraphConstMemoryBase(graph_id, memory, size);
  }
  Status UpdateGraphRefreshableFeatureMemoryBase(uint32_t graph_id, const void* memory,
                                                 size_t size) {
    return SetGraphConstMemoryBase(graph_id, memory, size);
  }

  uint64_t GetSessionId() const;

 private:
  std::shared_ptr<foothill::api::SessionState> state_;
};

}  // namespace ge
